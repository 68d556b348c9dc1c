"""Retraining: gathering what there is to learn from, and running the learning as a job."""

MOST_SEED = 2**32 - 1
