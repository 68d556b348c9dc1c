"""The privacy pages, and how they reach their use cases."""

from collab.web.area import Area

AREA = Area()
