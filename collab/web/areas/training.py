"""Retraining jobs."""

from collab.web.area import Area

AREA = Area()
