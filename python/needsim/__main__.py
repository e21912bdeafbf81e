"""`python -m needsim`: the same as the `needsim` command."""

import sys

from needsim.cli import main

if __name__ == "__main__":
    sys.exit(main())
