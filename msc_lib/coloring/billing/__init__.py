"""The codes and chapters that the site would bill for a note, learned from its billing codes alone."""
