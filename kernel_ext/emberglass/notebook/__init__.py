"""What Emberglass adds to an IPython shell. `extension.load` puts the parts together."""
