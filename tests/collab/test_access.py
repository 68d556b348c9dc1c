"""Every route and Gradio handler, called as each role and as nobody, with another user's ids."""

import inspect
import io
import json
import re
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import date

import pytest
from fastapi.routing import iter_route_contexts
from starlette.routing import Mount

from collab import accounts, users
from collab.access import COMMAND_LINE, ROLES
from collab.http_api import api_tokens
from collab.privacy import adverse_events, preview
from collab.privacy.pseudonyms import Pseudonyms
from collab.ratings import logged
from collab.ratings.items import Sample
from collab.web import api, menu
from collab.web.guard import COOKIE
from tests.collab import access_rules as rules
from tests.conftest import stored_rows
from tests.rating_lab import Lab
from tests.scripted import ESPRESSO

CODE, PHONE, HIDDEN = "Q4471", "617-482-9031", "zorblat"
VISITORS = ("nobody", *ROLES)
TABLE = "item,rater,source,system,output,draft,fluent\n1,a,Nap.,x,Walk.,Nap.,4\n"
SHUT = {"error": "There is no such page."}
NO_SUCH_ROUTE = "/v1/{rest:path}"
TOKEN_PATHS = {route.split()[1] for route in rules.BY_TOKEN} | {NO_SUCH_ROUTE}
BODIES = {
    "sessions": {"patient": CODE},
    "outcomes": {"measures": [{"kind": "helped", "value": 1, "observed_on": str(date.today())}]},
    "{number}": {"revision": 1, "text": "Mine."},
    "accept": {"revision": 1, "round_id": 1, "candidate": 0},
    **dict.fromkeys(["suggest", "commit"], {"revision": 1}),
}
"""By the last part of a path in the HTTP API."""
OWN_ARGUMENTS = {
    **dict.fromkeys(["training_data", "start_training"], {"task": "intervention"}),
    "roll_back_policy": {"task": "intervention"},
    **{
        f"{verb}_policy": {"name": "starter"} for verb in ("promote", "suspend", "resume", "delete")
    },
    "policy_view": {"name": "starter"},
}
"""Where an action's argument means something else than its namesakes do."""


class World:
    """The owner holds every role, a session and a rating queue. Each stranger holds one role."""

    def __init__(self, site, client, enrol, open_desk, folder):
        self.site, self.client = site, client
        self.tokens = {role: enrol(f"A {role}", role) for role in ROLES}
        self.tokens |= {"nobody": "", "owner": enrol("Owner", *ROLES)}
        owner = accounts.signed_in_actor(site, self.tokens["owner"])
        self.desk = open_desk(CODE, actor=owner)
        self.desk.commit(f"Walk with {HIDDEN}, then ring {PHONE}.")
        self.desk.ask(ESPRESSO, context=f"Ring {PHONE}.")
        self.desk.do(preview.hide_phrase, HIDDEN)
        today = date.today()
        event = adverse_events.log_adverse_event(
            site, owner, CODE, "other", today, description=PHONE
        )
        open_desk("P12").commit("Walk at nine.")  # a colleague's, which the owner may rate
        lab = Lab(site, folder)
        lab.do(logged.draw_from_log, Sample(systems=["committed"]))
        lab.open([owner, *lab.raters[:1]], raters_per_item=2)
        self.bearers = {who: self._api_token(who) for who in ("owner", *ROLES)} | {"nobody": ""}
        self.bearers |= {scope: self._api_token("owner", scope) for scope in rules.SCOPES}
        with site.database.read() as db:
            pseudonym = Pseudonyms.of(db).session(self.desk.id)
        self.arguments = {
            **{"session_id": self.desk.id, "session": pseudonym, "code": CODE, "event_id": event},
            **{"study_id": lab.id, "assignment_id": lab.outputs(owner)[0]["id"]},
            **{"number": 2, "revision": 1, "next_revision": 2, "round_id": 1, "candidate": 0},
            **{"name": "Dr Rivera", "colleague": "A clinician", "roles": ["admin"], "raters": []},
            **{"design": lab.view["design"], "sample": {"systems": ["x"]}, "selection": {}},
            **{"work": {"text": "Mine."}, "change": {"harmful": True}, "task": {"name": "new"}},
            **{"planned_stages": 5, "caution": "falls", "kind": "other", "measures": []},
            **{"token_id": api_tokens.list_tokens(site, owner)[0].id, "label": "Mine"},
            "plan": {"name": "t", "policies": ["none", "starter"], "difference": 0.2},
            "job_id": "unknown",
            **dict.fromkeys(["due_on", "occurred_on"], str(today)),
            **dict.fromkeys(["text", "tab", "token", "phrase", "current", "new"], "Some words."),
            **dict.fromkeys(["finished", "applies", "sent", "training", "rating", "export"], True),
        }
        self.before = stored_rows(site.database.file)
        self.copy = sqlite3.connect(":memory:")
        with closing(sqlite3.connect(site.database.file)) as live:
            live.backup(self.copy)

    def _api_token(self, who, scope="full"):
        """An annotator can hold one only from a role that they once had."""
        actor = accounts.signed_in_actor(self.site, self.tokens[who])
        actor = replace(actor, roles=frozenset(ROLES))
        token = api_tokens.create_token(self.site, actor, "Test", scope)
        api_tokens.holder_of(self.site, token)  # a day's first use is a write
        return token

    def call(self, who, method, path, **request):
        self.client.cookies = {COOKIE: self.tokens[who]}
        return self.client.request(method, path, **request)

    def act(self, who, action, **more):
        needed = inspect.signature(api.ACTIONS[action]).parameters.values()
        names = [p.name for p in needed if p.default is p.empty][2:]
        body = {name: self.arguments[name] for name in names}
        body |= OWN_ARGUMENTS.get(action, {}) | more
        return self.call(who, "POST", f"/api/{action}", json=body)

    def transfer(self, who, route):
        study = {"study_id": self.arguments["study_id"]}
        if route.startswith("download/"):
            return self.call(who, "POST", f"/api/{route}", json=study)
        query = study | {"ending": ".csv", "sample": json.dumps(self.arguments["sample"])}
        return self.call(who, "POST", f"/api/{route}", params=query, content=TABLE)

    def by_token(self, who, route, cookie_of="nobody"):
        method, path = route.split()
        body = BODIES.get(path.rpartition("/")[2], {}) if method != "GET" else None
        headers = {"Authorization": f"Bearer {self.bearers[who]}"} if who != "nobody" else {}
        return self.call(
            cookie_of, method, path.format(**self.arguments), json=body, headers=headers
        )

    def undo(self):
        """Put the database back, and say whether it had changed."""
        self.site.policy.wait()
        changed = stored_rows(self.site.database.file) != self.before
        if changed:
            with closing(sqlite3.connect(self.site.database.file)) as live:
                self.copy.backup(live)
        return changed

    def faults(self, name, allowed, call):
        for who in ("owner", *VISITORS):
            answer = call(who, name)
            status, changed, text = answer.status_code, self.undo(), readable(answer)
            if who == "owner" or who in allowed:
                # A 400 or 409 is about the request's sense, so it came after the check of access.
                if status not in (200, 400, 409) or "not valid" in text:
                    yield f"{name} failed for {who}: {status} {text}"
            elif status != (401 if who == "nobody" else 403) or changed:
                yield f"{name} let in {who}: {status}"
            yield from (f"{name} showed {who} {s}" for s in self.kept_from(who) if s in text)

    def kept_from(self, who):
        identified, masked = [PHONE, HIDDEN, self.desk.id], ["espresso", "Walk at nine"]
        by_role = {"owner": [], "admin": identified, "researcher": [*identified, CODE]}
        return by_role.get(who, [*identified, CODE, *masked])


def readable(answer):
    if not zipfile.is_zipfile(body := io.BytesIO(answer.content)):
        return answer.text
    with zipfile.ZipFile(body) as packed:
        return "".join(packed.read(name).decode() for name in packed.namelist())


@pytest.fixture
def world(provider, site, client, enrol, open_desk, tmp_path):
    return World(site, client, enrol, open_desk, tmp_path)


def routes_of(app):
    """Each path with its methods, whatever router it was included from."""
    found = {}
    for route in iter_route_contexts(app.routes):
        found.setdefault(route.path, set()).update(route.methods or ["GET"])
    return found


def gradio_app(client):
    return next(r.app for r in client.app.routes if isinstance(r, Mount) and r.path == "")


def test_everything_has_a_rule(provider, client):
    ours, gradio = routes_of(client.app).keys() - {""}, gradio_app(client)
    files = {f"/api/{route}" for route in rules.FILES}

    assert api.ACTIONS.keys() == rules.ACTIONS.keys()
    assert ours - rules.OTHER_ROUTES.keys() == files | TOKEN_PATHS
    assert rules.BY_TOKEN.keys() == {
        f"{method} {path}"
        for path in TOKEN_PATHS - {NO_SUCH_ROUTE}
        for method in routes_of(client.app)[path] - {"HEAD"}
    }
    assert rules.OTHER_ROUTES.keys() <= ours | routes_of(gradio).keys()
    assert menu.PAGES.keys() == rules.PAGES.keys()
    assert {f"/{page[0]}" for page in gradio.blocks.pages} == rules.PAGES.keys()
    assert sorted(fn.name for fn in gradio.blocks.fns.values()) == sorted(rules.GRADIO_HANDLERS)


def test_actions_and_files(world):
    faults = [
        f for name, rule in rules.ACTIONS.items() for f in world.faults(name, rule, world.act)
    ]
    for name, rule in rules.FILES.items():
        faults += world.faults(name, rule, world.transfer)

    assert faults == []


def test_routes_that_a_token_opens(world):
    faults = []
    for route, rule in rules.BY_TOKEN.items():
        faults += world.faults(route, rule, world.by_token)
        for who, opened in (rules.SCOPES | {"owner": rules.BY_TOKEN}).items():
            status, changed = world.by_token(who, route).status_code, world.undo()
            if status != (200 if route in opened else 403) or (changed and status != 200):
                faults.append(f"{route} answered {status} to the {who} token")

    assert faults == []


def test_a_cookie_opens_nothing_that_a_token_does_nor_a_token_a_page(world):
    for route in (*rules.BY_TOKEN, "GET /v1/unknown"):
        assert world.by_token("nobody", route, cookie_of="owner").status_code == 401
    for path in rules.PAGES:
        assert world.by_token("owner", f"GET {path}").headers["location"] == "/sign-in"
    for route in ("POST /api/create_token", "POST /api/download/trajectories", "GET /config"):
        assert world.by_token("owner", route).status_code == 401

    world.tokens["owner"], world.bearers["owner"] = world.bearers["owner"], world.tokens["owner"]
    for secret in (world.tokens["owner"], world.tokens["owner"].removeprefix(api_tokens.PREFIX)):
        world.tokens["owner"] = secret
        assert world.act("owner", "about").status_code == 401
    assert world.by_token("owner", "GET /v1/sessions").status_code == 401
    assert not world.undo()


def test_identified_text_is_for_admins_only(world):
    def download(who, **wanted):
        return world.call(who, "POST", "/api/download/trajectories", json=wanted)

    assert world.act("researcher", "lock_snapshot", identified=True).status_code == 403
    assert world.act("admin", "lock_snapshot", name="All", identified=True).status_code == 200
    assert download("researcher", identified=True).status_code == 403
    assert PHONE not in readable(download("researcher", snapshot="All"))
    assert PHONE in readable(download("admin", identified=True))
    for who, status in (("researcher", 403), ("admin", 200)):
        bearer = {"Authorization": f"Bearer {world.bearers[who]}"}
        answer = world.call(
            "nobody", "POST", "/v1/export", json={"identified": True}, headers=bearer
        )
        assert (answer.status_code, PHONE in readable(answer)) == (status, who == "admin")


def test_an_admins_session_with_a_patient_opens_none_of_a_colleagues_text(world, site):
    users.set_roles(site, COMMAND_LINE, "A clinician", ["admin", "clinician"])
    world.arguments["session_id"] = world.act("clinician", "start_session").json()

    for action in ("caseload", "session_view", "adverse_events", "preview_masking"):
        answer = world.act("clinician", action)
        assert answer.status_code == 200
        assert not re.search(f"{PHONE}|{HIDDEN}|espresso", answer.text), action


def test_a_page_opens_for_its_roles_and_sends_others_to_one_that_does(world):
    for who in VISITORS:
        for path, allowed in rules.PAGES.items():
            answer = world.call(who, "GET", path)
            if who in allowed:
                assert answer.status_code == 200, (who, path)
                assert not any(secret in answer.text for secret in world.kept_from("nobody"))
            else:
                target = answer.headers["location"]
                assert target == "/sign-in" if who == "nobody" else who in rules.PAGES[target]


def test_all_other_routes(world):
    every = routes_of(gradio_app(world.client)) | routes_of(world.client.app)
    elsewhere = {"", *rules.PAGES, *TOKEN_PATHS, *(f"/api/{route}" for route in rules.FILES)}
    for route in every.keys() - elsewhere:
        allowed = rules.OTHER_ROUTES.get(route, set())
        path = re.sub(r"{.*?}", "x", "/page/dom.js" if route == "/page" else route)
        for method in every[route] - {"HEAD"}:
            for who in VISITORS:
                if who in allowed and re.search("heartbeat|queue/data", route):
                    continue  # these streams stay open; the handlers' test reads one
                answer = world.call(who, method, path)
                if not allowed:
                    assert answer.json() == SHUT, (who, route)
                else:
                    assert (answer.status_code != 401) == (who in allowed), (who, route)
                    assert not any(secret in answer.text for secret in world.kept_from("nobody"))
                if route == "/sign-out":
                    world.undo()


def test_gradio_handlers(world):
    def outcome(who, index, handler):
        """The handler's message, or the status that kept the call from it."""
        session = {"session_hash": f"{who}{index}"}
        body = session | {"fn_index": index, "data": ["Water the zinnias."] * len(handler.inputs)}
        joined = world.call(who, "POST", "/gradio_api/queue/join", json=body)
        if joined.status_code != 200:
            return joined.status_code
        stream = world.call(who, "GET", "/gradio_api/queue/data", params=session)
        events = [json.loads(line[5:]) for line in stream.text.splitlines() if line]
        return next(e["output"]["data"][0] for e in events if e["msg"] == "process_completed")

    with world.client:
        for index, handler in gradio_app(world.client).blocks.fns.items():
            assert outcome("nobody", index, handler) == 401
            for role in ROLES:
                refused = "needs the admin role" in outcome(role, index, handler)
                assert refused == (role not in rules.GRADIO_HANDLERS[handler.name])
                assert not (world.undo() and refused)
