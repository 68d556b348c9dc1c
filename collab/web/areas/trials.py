"""Randomised comparisons, and each patient's arm."""

from collab.web.area import Area

AREA = Area()
