"""The pages, in the order of the menu, and which of them a user may open."""

from collab.access import Actor
from collab.web.area import Page
from collab.web.areas import AREA_PAGES

_CASELOAD = Page("/", "Caseload", "coedit", ("clinician",))
_LIBRARY = Page("/library", "Library", "", ("admin",))
PAGES = {page.path: page for page in (_CASELOAD, *AREA_PAGES, _LIBRARY)}


def may_open(actor: Actor, page: Page) -> bool:
    return not actor.roles.isdisjoint(page.roles)


def menu(actor: Actor) -> list[Page]:
    return [page for page in PAGES.values() if page.in_menu and may_open(actor, page)]


def first_page(actor: Actor | None) -> str:
    """Where a user lands: the first page in their menu, or else their account."""
    if actor is None or not actor.roles:
        return "/sign-in"
    return next((page.path for page in menu(actor)), "/account")
