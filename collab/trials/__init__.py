"""Randomised comparisons of policies, with each other and with no suggestions."""
