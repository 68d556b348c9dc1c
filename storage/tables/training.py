"""Retraining jobs."""
