"""Run as `python -m avviewer`."""

import sys

from avviewer.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
