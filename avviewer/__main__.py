"""Run as `python -m avviewer`."""

import multiprocessing
import sys

from avviewer.cli.main import main

if __name__ == "__main__":
    multiprocessing.freeze_support()  # in a packaged app, a worker starts as this same program
    sys.exit(main())
