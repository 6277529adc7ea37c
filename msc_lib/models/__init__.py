"""What every kind of model shares: parameters, files, figures and the promotion gate."""
