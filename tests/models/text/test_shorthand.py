import pytest

from models.text.facts import changed_fact
from models.text.locks import segment
from models.text.spelling import Speller

SPELL = Speller([], set())


def test_shorthand_is_spelled_out_only_as_a_whole_word():
    assert (
        SPELL("cx plans w/ ppl, d/c MJ qhs") == "cancel plans w/ people, stop cannabis at bedtime"
    )
    assert SPELL("family content, encore") == "family content, encore"


@pytest.mark.parametrize(
    ("text", "locks"),
    [
        ("bed rest prn low mood", [None]),
        ("use prn if agitated", ["medication"]),
        ("adv lie in til noon, r/v 6/52", [None, "appointment"]),
    ],
)
def test_shorthand_locks_its_facts_and_no_more(text, locks):
    assert [part.lock for part in segment(text)] == locks


def test_a_number_of_weeks_is_no_date():
    assert changed_fact("skip choir x 6/52", "keep up choir") is None
    assert changed_fact("skip choir until 6/5", "keep up choir") == "changes a date"
