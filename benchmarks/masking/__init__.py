"""Recall, over-masking and speed of the masking."""
