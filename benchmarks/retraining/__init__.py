"""Retraining on public data and at size."""
