"""Tables for research."""
