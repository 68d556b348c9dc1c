from dataclasses import replace
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collab.masking import STAND_INS, Mask, names_in, outbound_text
from collab.masking_dates import shift_written_date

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
    ("written", "week_before"),
    [
        ("2027-01-02", "2026-12-26"),
        ("2027-01-22", "2027-01-15"),
        ("2027-10-14", "2027-10-07"),
        ("14/03/81", "07/03/81"),
        ("3/4/2027", "2/25/2027"),
        ("March 8th, 2027", "March 1st, 2027"),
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
