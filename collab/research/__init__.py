"""Trajectories in and out, and what the Research page shows of them."""
