"""Tables for ratings."""
