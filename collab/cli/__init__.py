"""The `stagewise` command: a thin shell over the use cases, acting as an audited admin."""
