import pytest

from models.text.locks import lock_of, segment


@pytest.mark.parametrize(
    ("sentence", "lock"),
    [
        ("Do not stop your sertraline suddenly.", "medication"),
        ("Keep going with the sertaline.", "medication"),
        ("Skip your tablets at weekends.", "medication"),
        ("B12 1,000 µg daily", "medication"),
        ("Start desvenlafaxine.", "medication"),
        ("Call 988 if you feel unsafe.", "crisis"),
        ("Patient reports sleeping until noon and skipping meals.", "report"),
        ("You told me you nap all day.", "report"),
        ("Your next appointment is on 4 March.", "appointment"),
        ("Ring 555-0142 after lunch.", "appointment"),
        ("She calls it “my cave”.", "quotation"),
        ("Pt advised to nap for three hours.", None),
        ("Put your phone and tablet away at ten.", None),
        ("Get a dose of sunlight at a concert.", None),
        ("Don't read the neighbours' post.", None),
    ],
)
def test_facts_are_locked_and_advice_is_not(sentence, lock):
    assert lock_of(sentence) == lock


def locks(text, locked=()):
    return [part.lock for part in segment(text, locked)]


def test_a_sentence_that_goes_on_about_a_drug_is_locked_with_it():
    text = "Start lithium. Don't stop it suddenly. Take it with food. Nap all day."
    assert locks(text) == ["medication", "medication", "medication", None]


def test_items_take_their_meaning_from_their_heading():
    text = "Things to avoid:\n- long naps\n- late coffee\n\nPlan:\n- walk daily"
    assert locks(text) == ["list", "list", "list", None, None]


def test_advice_after_a_report_is_free_while_the_report_is_locked():
    parts = segment("You said you wake at three, so have a whisky.")
    assert [(p.text, p.lock) for p in parts] == [
        ("You said you wake at three", "report"),
        ("have a whisky.", None),
    ]


def test_the_clinician_can_lock_any_sentence():
    assert locks("Nap all day. Skip lunch.", ((14, 16),)) == [None, "clinician"]


def test_every_piece_of_an_endless_sentence_is_locked():
    assert set(locks("nap all day and " * 60)) == {"length"}


def test_a_task_can_unlock_a_kind_and_lock_its_own_wordings():
    text = 'She said "never again". Try the  House Special (v2). Visit the housekeeper.'
    parts = segment(text, unlocked={"report", "quotation"}, phrases=["house special (v2)", "house"])
    assert [part.lock for part in parts] == [None, "phrase", None]
    assert [part.lock for part in segment(text, unlocked={"report"})] == ["quotation", None, None]


def test_what_a_named_person_did_is_a_report_but_an_imperative_with_a_participle_is_not():
    reports = ["Ilse cancelled both visits.", "Tom has been skipping lunch.", "Mei slept until 2."]
    advice = ["Get dressed in the morning.", "Avoid processed food.", "Ana agreed a daily walk."]
    assert [segment(text)[0].lock for text in reports + advice] == ["report"] * 3 + [None] * 3
