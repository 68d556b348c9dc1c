"""Fitting the parts of a policy."""
