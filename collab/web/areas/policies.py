"""Which policy serves each task, and which are suspended."""

from collab.web.area import Area

AREA = Area()
