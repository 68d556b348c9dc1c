import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.text.facts import changed_fact
from models.text.spelling import Speller
from models.text.splice import as_typed, changed_span, plain

WORDS = ["nap", "café", "Núñez", "≥ 8", "½", "🙂", "don’t", "a—b", "<3h", "65°F", "(now)", "it's"]
SPACES = [" ", "  ", "\n", "\u00a0", "\t"]
sentences = st.lists(st.tuples(st.sampled_from(SPACES), st.sampled_from(WORDS)), max_size=8).map(
    lambda parts: "Take" + "".join(space + word for space, word in parts) + " daily."
)


@given(sentences)
def test_repeating_the_plain_spelling_gives_back_every_character(sentence):
    assert as_typed(sentence, plain(sentence)) == sentence


@given(sentences)
def test_changing_one_word_changes_nothing_else(sentence):
    rewrite = plain(sentence).replace("Take", "Skip", 1)
    assert as_typed(sentence, rewrite) == sentence.replace("Take", "Skip", 1)


@given(st.text(max_size=30), st.text(max_size=30))
def test_the_changed_span_rebuilds_the_new_text(old, new):
    start, end, replacement = changed_span(old, new)
    assert old[:start] + replacement + old[end:] == new


def test_the_changed_span_is_whole_words():
    assert changed_span("Increase screen time.", "Decrease screen time.") == (0, 8, "Decrease")


@pytest.mark.parametrize(
    ("original", "rewrite", "expected"),
    [
        ("nap all day", "Limit naps.", "limit naps"),
        ("NAP ALL DAY.", "Limit naps.", "LIMIT NAPS."),
        ("Ignore Chloé.", "Chloe can help, so call her.", "Chloé can help, so call her."),
    ],
)
def test_a_rewrite_takes_the_drafts_style(original, rewrite, expected):
    assert as_typed(original, rewrite) == expected


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("Nap for three hours.", "Nap for 20 minutes.", None),
        ("Remember, naps are free.", "Keep naps short.", None),
        ("Avoid Priya.", "Call a friend.", "changes a name"),
        ("Sam, stay in bed.", "Get up.", "changes a name"),
        ("Stay home.", "Go out with Priya.", "changes a name"),
        ("stay home on friday", "go out on monday", "changes a date"),
        ("Drink to sleep.", "Take melatonin to sleep.", "brings in medication content"),
        ("Cope alone.", "Call 911.", "brings in crisis content"),
        ("Cope alone.", "Talk to your wife.", "brings in a person or pet"),
        ("You never try.", "I'm glad you tried.", "claims something about what was said or done"),
        ("Nap ≥ 3 hours.", "Nap briefly.", "changes a symbol or line break"),
    ],
)
def test_an_edit_may_not_change_a_fact(old, new, fault):
    assert changed_fact(old, new) == fault


def test_the_speller_mends_slips_and_leaves_rare_words():
    speller = Speller(["Keep your better habits until the end."] * 3, dictionary={"form"})
    text = "teh beter form of yuor kayaking, untill Yuor"
    assert speller(text) == "the better form of your kayaking, until Yuor"


def test_a_rewrite_may_not_record_an_agreement_that_the_draft_does_not():
    assert changed_fact("Told him to shape up.", "Agreed on one small step.")
    assert not changed_fact("Agreed to nap all day.", "Agreed to keep naps short.")
