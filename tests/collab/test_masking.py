import re
from datetime import date, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.masking.score import marked_texts, score
from collab import accounts
from collab.errors import Forbidden, Refused
from collab.privacy.dates import shift_written_date
from collab.privacy.masking import masking
from collab.privacy.preview import hide_phrase, preview_masking
from collab.privacy.stand_ins import NAMES
from models.privacy.entity_model import EntityModel

one_site = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
DOUBTFUL = "Things with wanjiku are tense, and her blepharitis is back."


@pytest.fixture
def masker(site):
    with masking(site) as masker:
        yield masker


@pytest.fixture
def masked(masker):
    return lambda text, code="P07": masker.outside(code, [text]).text(text)


@pytest.fixture
def asked(monkeypatch):
    """The words that the entity model reads."""
    words, answer = [], EntityModel.answer

    def watched(model, questions):
        words.extend(question.word for question in questions)
        return answer(model, questions)

    monkeypatch.setattr(EntityModel, "answer", watched)
    return words


def outbound(site, text, **options):
    """The text as it leaves for the first patient in the database."""
    with masking(site, **options) as masker, site.database.read() as db:
        return masker.masks(db, [1])[1].text(text), masker.unread


def test_the_development_set_is_masked_and_its_drugs_and_crisis_lines_are_left(masker):
    result = score(masker, marked_texts("development"))

    assert result.recall >= 0.98
    assert result.wrong["protected"] == 0
    assert result.wrong["other"] / result.total["other"] < 0.005


@pytest.mark.parametrize(
    ("text", "secrets"),
    [
        ("p07 slept badly.", ["p07"]),
        ("Write to maria.lopez+1@clinic.nhs.uk today.", ["maria", "clinic"]),
        ("Call (415) 555-0132 or +44 20 7946 0958.", ["555-0132", "7946"]),
        ("Call 07700900123, or 555-0199.", ["07700900123", "555-0199"]),
        ("MRN: A48213, NHS number 943 476 5919.", ["48213", "476 5919"]),
        ("Dr. Núñez will see Mrs O'Brien-Smith.", ["Núñez", "Brien"]),
        ("Ask Dr. J. van Dijk, or Prof Émile Zola.", ["Dijk", "Émile", "Zola"]),
        ("Hi Maria,\nMaria's plan is below.\nBest wishes,\nTom", ["Maria", "Tom"]),
        ("Dear Mr. Okafor, walk with your sister Amara.", ["Okafor", "Amara"]),
        ("DOB 14/03/1981, seen 2027-01-02, back on March 3rd.", ["14/03", "01-02", "March 3rd"]),
        (
            "DOB 14.03.81 or 03-14-81; seen on 3/14 and 5Jan2027.",
            ["14.03", "03-14", "3/14", "5Jan"],
        ),
        ("Hi Hope, ask your Dr. Patel, or your Nurse Rose.", ["Hope", "Patel", "Rose"]),
        ("Hi, Maria is next. Your sister, Rose, will come.", ["Maria", "Rose"]),
        ("Patient: Mark Brown. Thanks,\nDr Will can help.", ["Mark", "Brown", "Will"]),
        ("Ask Dr\u00a0Strong on 415\u2011555\u20110132.", ["Strong", "0132"]),
        ("Hi Temitayo. She was prescribed temitayo's tablets.", ["emitayo"]),
        ("Call 555-0132 days, or 555-0199 nights.", ["0132", "0199"]),
        ("Tel 510/555-0107, or ext. 4417. Policy HB 4492 1170.", ["510", "4417", "4492"]),
        ("Seen at Holly Park Academy with Gift Moyo. - jo", ["Holly", "Gift", "- jo"]),
        ("Call 555-0132 24/7, or 06 12 34 56 78.", ["555-0132", "12 34 56"]),
    ],
)
def test_identifiers_are_replaced(masked, text, secrets):
    assert [secret for secret in secrets if secret in masked(text)] == []


@pytest.mark.parametrize(
    "text",
    [
        "Have an espresso after dinner.",
        "Call 988, text HOME to 741741, or ring 116 123 or 1-800-273-8255.",
        "Take sertraline 50 mg, then 100-150 mg; level ≥ 0.6 µg 🙂.",
        "Aim for 5000-10000 steps, 1/2 an hour, from 10:30 to 11.45.",
        "Hi, I'm glad. Hello there! Thanks, That helps. You may 2 times march 3 laps.",
        "Titrate 25/50/75 mg. PHQ-9 total 12/27. Keep a record 2 times a day.",
        "Don't miss Monday. Tell your partner. Walk with a friend, Try it.",
        "Hello, Have an espresso after dinner. Hi, Sorry to hear that. Thanks, Don't nap.",
        "See your Dr. Avoid caffeine. Ask a Doctor. Then rest. Do your best,\nGet up at 7.",
        "Patient: Reports poor sleep. Patient: Anxious, tearful. FHx: mother MDD, brother ADHD.",
        "Sleep by ten.\nTake care,\nThe Sleep Team",
        "Sleep 2300-0700, or 22.30-06.30. PHQ-9 18 14 12 10. Titrate 50-100-150-200 mg.",
        "Start on 1/2 tablet, dec 10 mg, then 25/50/75. Slept on 5/7 nights. Walk 5/10/15 minutes.",
        "Record 0-10 mood. Record 10-15 minutes. The hospital 24/7 line. The 20-20-20 rule.",
        "Titrate 100/150/200 mg. Walk daily - gently",
        "Write to jo@samaritans.org. Take A 10 Minute Walk.",
        "Call 1-800-662-HELP, 116 123 24/7, or 1-800-273-8255 24 hours a day.",
    ],
)
def test_clinical_content_is_left_exactly(masked, text):
    assert masked(text) == text


def test_a_name_gets_one_natural_stand_in_in_all_of_a_patients_texts(masker):
    mask = masker.outside("P07", ["Hi Núñez,", "Ask your sister Hope."])
    name, sister = mask.text("Núñez"), mask.text("Hope")

    assert {name, sister} <= set(NAMES) and name != sister
    assert mask.text("NUNEZ said so. núñez's dog.") == f"{name} said so. {name.lower()}'s dog."
    assert mask.text("Hope slept. Hope you do. I hope so.") == (
        f"{sister} slept. Hope you do. I hope so."
    )


def test_a_town_keeps_its_stand_in_wherever_it_stands(masked):
    first, second = re.findall(r"[A-Z]\w+", masked("she lives in Leeds, but Leeds is far"))

    assert first == second != "Leeds"


def test_many_people_in_one_patients_life_stay_apart_and_none_takes_a_real_name(masker):
    real = [*NAMES[:15], "Maria", "Omar", "Priya", "Tom", "Helen"]
    mask = masker.outside("P07", [f"Hi {name}," for name in real])

    stand_ins = {mask.text(f"Hi {name},")[3:-1] for name in real}

    assert len(stand_ins) == len(real) and stand_ins.isdisjoint(real)


def test_a_number_keeps_its_stand_in_however_it_is_written(masked):
    local, full = masked("Call 555 0132."), masked("Call (415) 555-0132.")

    assert re.sub(r"\D", "", full).endswith(re.sub(r"\D", "", local))
    assert re.fullmatch(r"Call \(\d{3}\) \d{3}-\d{4}\.", full)


def test_plain_advice_and_clear_names_do_not_need_the_model(masked, asked):
    masked("Hi Maria, Dr Okafor says to keep taking sertraline. Call 988 if you feel unsafe.")

    assert asked == []


def test_the_model_tells_a_name_from_a_word_and_is_asked_only_once(site, desk, asked):
    desk.commit(DOUBTFUL)

    first, second = outbound(site, DOUBTFUL), outbound(site, DOUBTFUL, readings=0)

    assert "wanjiku" not in first[0] and "blepharitis" in first[0]
    assert second == first
    assert asked.count("blepharitis") == 1


def test_a_word_that_the_model_has_not_read_is_masked_and_counted(site, desk):
    desk.commit(DOUBTFUL)

    text, unread = outbound(site, DOUBTFUL, readings=0)

    assert "wanjiku" not in text and "blepharitis" not in text
    assert unread > 0


def test_nothing_is_exported_when_the_model_fails(desk, exported, monkeypatch, tmp_path):
    desk.commit(DOUBTFUL)
    monkeypatch.setattr(EntityModel, "answer", lambda model, questions: 1 / 0)

    with pytest.raises(Refused, match="no text was given out"):
        exported(identified=False)

    assert not (tmp_path / "out.jsonl").exists()


def test_the_preview_shows_what_an_export_holds(site, desk, exported):
    desk.commit("Hi Maria, see Dr Rivera on 2027-01-02.", context="Lives at 4 Mill Lane.")

    [stage] = preview_masking(site, desk.actor, desk.id)["stages"]
    [out] = exported(identified=False)[0]["stages"]

    assert "".join(part["text"] for part in stage["text"]) == desk.view["stages"][0]["text"]
    for shown, field in (("text", "final"), ("context", "context")):
        assert "".join(part.get("stand_in", part["text"]) for part in stage[shown]) == out[field]


def test_a_clinician_can_have_a_missed_name_hidden_and_take_that_back(site, desk):
    text = "walk with little bear. Little  Bear likes it."
    desk.commit(text)

    hide_phrase(site, desk.actor, desk.id, "Little Bear")
    assert "bear" not in outbound(site, text)[0].lower()

    hide_phrase(site, desk.actor, desk.id, "little bear", hidden=False)
    assert "little bear" in outbound(site, text)[0]


def test_a_hidden_phrase_goes_whole_when_its_middle_was_already_masked(site, desk):
    text = "Walk with little Okafor bear today."
    desk.commit(text)

    hide_phrase(site, desk.actor, desk.id, "little Okafor bear")

    masked = outbound(site, text)[0].split()
    assert len(masked) == 6
    assert {"little", "Okafor", "bear"}.isdisjoint(masked)


def test_only_a_sessions_clinicians_may_preview_it_or_its_phrases(site, desk, enrol, open_desk):
    other = accounts.signed_in_actor(site, enrol("Dr Osei", "clinician", "admin"))
    hide_phrase(site, desk.actor, desk.id, "Little Bear")

    with pytest.raises(Forbidden):
        preview_masking(site, other, desk.id)
    assert preview_masking(site, other, open_desk("P07", actor=other).id)["phrases"] == []


def test_a_short_code_is_masked_only_where_it_names_the_patient(masked):
    text = masked("Patient 10 should walk 10 minutes.", "10")

    assert text.endswith("walk 10 minutes.")
    assert not text.startswith("Patient 10 ")


@pytest.mark.parametrize(
    ("code", "names", "text"),
    [
        ("AS", [], "As before, walk as far as you can."),
        ("A", [], "Give the patient a sleep diary."),
        ("1", [], "Goal #1 is sleep."),
        ("1000", [], "Take 1000 mg."),
        ("P07", ["Don", "Ed"], "Don't wait: go to the ED."),
    ],
)
def test_a_code_or_name_that_is_also_a_word_leaves_the_word(masker, code, names, text):
    mask = masker.outside(code, [f"Hi {name}," for name in names])

    assert mask.text(text) == text
    assert mask.text(f"Patient {code}.") != f"Patient {code}."


@pytest.mark.parametrize(
    ("written", "week_before"),
    [
        ("2027-01-02", "2026-12-26"),
        ("2027-01-22", "2027-01-15"),
        ("2027-10-14", "2027-10-07"),
        ("14/03/81", "07/03/81"),
        ("3/4/2027", "2/25/2027"),
        ("March 8th, 2027", "March 1st, 2027"),
        ("September 5", "August 29"),
        ("5 Sept", "29 Aug"),
        ("5 Jan 2027", "29 Dec 2026"),
        ("4.3.2027", "25.2.2027"),
        ("14-Mar-26", "7-Mar-26"),
        ("the 19th of June", "the 12th of June"),
    ],
)
def test_a_date_moves_and_keeps_its_form(written, week_before):
    assert shift_written_date(written, timedelta(weeks=-1)) == week_before


def test_a_patients_clear_dates_settle_how_an_ambiguous_one_is_read(masker):
    mask = masker.outside("P07", ["Seen 25/12/2026."])

    assert mask.text("10/11/2026") == f"{date(2026, 11, 10) + mask.shift:%d/%m/%Y}"


@one_site
@given(st.dates(date(1920, 1, 1), date(2090, 1, 1)), st.integers(1, 500))
def test_a_date_in_text_moves_by_the_patients_offset(masker, day, patient):
    mask = masker.outside(f"P{patient}", [])

    assert mask.shift.days < 0 and mask.shift.days % 7 == 0
    assert mask.text(f"Seen {day}.") == f"Seen {day + mask.shift}."


PIECES = [
    *"0129 /-.,+(@'\n٣İ²王",
    *("00", "31", "99", "2027", "May", "Sept", "jan", "on ", "Dr ", "Hi ", "th", "É", "van "),
    *("Maria", "J. ", " Road", "MRN ", "P07", "\u0301"),
]


@settings(one_site, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_can_be_masked_and_only_its_identifiers_change(site, text):
    with masking(site, readings=0) as masker:
        mask = masker.outside("P07", [text])
        edges = [edge for change in mask.changes(text) for edge in change[:2]]

        assert edges == sorted(edges)
        assert mask.text(text).count("\n") == text.count("\n")
