"""Checks of rating studies: the statistics on real ratings, the intervals, and speed."""
