"""Tables for privacy."""
