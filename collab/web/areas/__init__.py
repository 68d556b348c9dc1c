"""The parts of the app besides co-editing."""

from collab.web.areas import (
    accounts,
    http_api,
    policies,
    privacy,
    ratings,
    research,
    training,
    trials,
)

AREAS = tuple(
    area.AREA
    for area in (ratings, research, policies, training, trials, privacy, accounts, http_api)
)
AREA_PAGES = tuple(page for area in AREAS for page in area.pages)
