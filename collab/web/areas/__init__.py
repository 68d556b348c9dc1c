"""The parts of the app besides co-editing."""

from collab.web.areas import accounts, privacy, ratings, research

AREAS = (ratings.AREA, research.AREA, privacy.AREA, accounts.AREA)
AREA_PAGES = tuple(page for area in AREAS for page in area.pages)
