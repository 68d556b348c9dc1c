import pytest

from collab.access import COMMAND_LINE
from collab.privacy.preview import hide_phrase
from collab.research.selection import Selection
from collab.research.snapshots import lock_snapshot


@pytest.mark.parametrize("phrase", ["little bear", "little bear Okafor"])
def test_a_snapshot_leaves_out_a_session_that_shows_a_name_hidden_since(
    site, desk, open_desk, save, phrase
):
    desk.commit("Walk with\nlittle bear Okafor.")
    open_desk("P08").commit("Read.")
    lock_snapshot(site, COMMAND_LINE, "Interim", Selection())
    lock_snapshot(site, COMMAND_LINE, "Real", Selection(), identified=True)
    before = save("a.jsonl", snapshot="Interim")[1]
    desk.do(hide_phrase, "never written")
    assert save("a.jsonl", snapshot="Interim")[1] == before

    desk.do(hide_phrase, phrase)

    file, manifest = save("a.jsonl", snapshot="Interim")
    assert "bear" not in file.read_text("utf-8")
    assert (manifest["counts"]["sessions"], list(manifest["left_out"].values())) == (1, [1])
    assert save("a.csv", snapshot="Real", identified=True)[1]["left_out"] == {}
    lock_snapshot(site, COMMAND_LINE, "Again", Selection())
    assert save("a.csv", snapshot="Again")[1]["left_out"] == {}
    desk.do(hide_phrase, phrase, False)
    assert save("a.jsonl", snapshot="Interim")[1] == before
