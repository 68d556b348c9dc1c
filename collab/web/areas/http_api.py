"""Tokens for the HTTP API."""

from collab.web.area import Area

AREA = Area()
