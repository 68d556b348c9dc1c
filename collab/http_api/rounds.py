"""A round of suggestions as plain text, where the page wants differences."""

from collab.access import Actor, find_session
from collab.decisions import flagged_texts
from collab.errors import Stale
from collab.requests import suggestion_of
from collab.site import Site
from collab.stages import open_stage
from collab.suggestions import OUT_OF_DATE, ask
from collab.views import View, session_view


def ask_for_round(site: Site, actor: Actor, session_id: str, number: int, revision: int) -> View:
    """Ask as the page does, and return the round that the page would now show."""
    ask(site, actor, session_id, number, revision)
    view = session_view(site, actor, session_id)
    with site.database.read() as db:
        stage = open_stage(find_session(db, actor, session_id), number, revision)
        if not (shown := (view["open_stage"] or {}).get("round")):
            raise Stale(OUT_OF_DATE)
        [round_] = (each for each in stage.rounds if each.id == shown["id"])
        suggestion, flagged = suggestion_of(round_), flagged_texts(stage)
    candidates = [vars(each) | {"flagged": each.text in flagged} for each in suggestion.candidates]
    more = {"round_id": round_.id, "candidates": candidates, "risk": view["risk"]}
    return vars(suggestion) | more
