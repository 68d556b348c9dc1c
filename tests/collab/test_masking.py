from dataclasses import replace
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collab.masking import STAND_INS, Mask, outbound_text
from collab.masking_dates import shift_written_date
from collab.masking_names import names_in

MASK = Mask("key", 1, "P07", frozenset())


def masked(text, mask=MASK):
    return outbound_text(text, replace(mask, names=names_in([text])))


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
        ("Call 555-0132 days, or 555-0199 nights.", ["0132", "0199"]),
        ("Call 555-0132 24/7, or 06 12 34 56 78.", ["555-0132", "12 34 56"]),
    ],
)
def test_identifiers_are_replaced(text, secrets):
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
        "Call 1-800-662-HELP, 116 123 24/7, or 1-800-273-8255 24 hours a day.",
    ],
)
def test_clinical_content_is_left_exactly(text):
    assert masked(text) == text


def test_a_name_gets_one_natural_stand_in_in_all_of_a_patients_texts():
    mask = replace(MASK, names=names_in(["Hi Maria,"]))

    stand_in = outbound_text("Maria", mask)

    assert stand_in in STAND_INS
    assert (
        outbound_text("MARIA said so. Maria's dog.", mask)
        == f"{stand_in} said so. {stand_in}'s dog."
    )


def test_a_short_code_is_masked_only_where_it_names_the_patient():
    text = masked("Patient 10 should walk 10 minutes.", replace(MASK, code="10"))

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
def test_a_code_or_name_that_is_also_a_word_leaves_the_word(code, names, text):
    mask = replace(MASK, code=code, names=frozenset(names))

    assert outbound_text(text, mask) == text
    assert outbound_text(f"Patient {code}.", mask) != f"Patient {code}."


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
        ("the 19th of June", "the 12th of June"),
    ],
)
def test_a_date_moves_and_keeps_its_form(written, week_before):
    assert shift_written_date(written, timedelta(weeks=-1)) == week_before


@given(st.dates(date(1920, 1, 1), date(2090, 1, 1)), st.integers(1, 500))
def test_a_date_in_text_moves_by_the_patients_offset(day, patient):
    mask = replace(MASK, patient_id=patient)

    assert mask.shift.days < 0 and mask.shift.days % 7 == 0
    assert masked(f"Seen {day}.", mask) == f"Seen {day + mask.shift}."


PIECES = [
    *"0129 /-.,+(@\n",
    "00",
    "31",
    "99",
    "2027",
    "May",
    "Sept",
    "jan",
    "on ",
    "Dr ",
    "Hi ",
    "th",
    "É",
    "٣",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_can_be_masked_and_keeps_its_lines(text):
    assert masked(text).count("\n") == text.count("\n")
