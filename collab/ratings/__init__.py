"""Blind rating studies: designing them, rating in them, and reporting on them."""
