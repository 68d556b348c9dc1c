import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.text.sentences import LONGEST, split_sentences


def split(text):
    return [text[start:end] for start, end in split_sentences(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi Ana,\nWalk daily. Sleep well!", ["Hi Ana", "Walk daily.", "Sleep well!"]),
        ("See Dr. Núñez at 9 a.m. on Monday.", ["See Dr. Núñez at 9 a.m. on Monday."]),
        ("Pt. advised to nap 1.5 hrs. daily.", ["Pt. advised to nap 1.5 hrs. daily."]),
        ("- nap less\r\n2) eat lunch\n• call Jo 🙂", ["nap less", "eat lunch", "call Jo"]),
        ("nap less\neat lunch", ["nap less", "eat lunch"]),
        ("Do not stop your\nsertraline suddenly.", ["Do not stop your\nsertraline suddenly."]),
        ('He said "No. Never." Walk daily.', ['He said "No. Never."', "Walk daily."]),
        ("Walk daily.Eat lunch.", ["Walk daily.", "Eat lunch."]),
        (" \n🙂 --- ", []),
    ],
)
def test_sentences_are_found_as_people_type_them(text, expected):
    assert split(text) == expected


@settings(max_examples=300)
@given(st.text(st.sampled_from('ab é.!?\n\r-•"“”,:🙂'), max_size=60), st.integers(1, 40))
def test_spans_are_ordered_bounded_and_cover_every_letter(piece, times):
    text = piece * times
    spans = split_sentences(text)

    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert all(0 < end - start <= LONGEST for start, end in spans)
    assert sum(map(str.isalpha, "".join(split(text)))) == sum(map(str.isalpha, text))
