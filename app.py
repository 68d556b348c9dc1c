"""Starts the web app, as `stagewise serve` does and with the same options."""

import sys

from collab.cli.main import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
