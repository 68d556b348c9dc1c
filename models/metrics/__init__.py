"""Measures of how good texts are, and of how far the people who rate them agree."""
