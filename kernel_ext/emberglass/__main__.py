"""`python -m emberglass` is the `emberglass` command."""

import sys

from emberglass.cli import main

if __name__ == "__main__":
    sys.exit(main())
