"""The sentences that each chapter's specialist should read."""
