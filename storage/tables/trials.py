"""Randomised comparisons, and each patient's arm."""
