"""One module for each subcommand of `emberglass`; see `emberglass.cli`."""
