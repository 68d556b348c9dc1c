import pytest

from models.text.cautions import conflicts, may_excuse
from models.text.help_seeking import discourages_help
from models.text.mood import is_imperative, is_praise, may_reflect
from models.text.risk import mentions_risk


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Says her family would be better off without her.", True),
        ("passive SI this week", True),
        ("Denies SI but wishes he would not wake up.", True),
        ("Has been cutting herself.", True),
        ("Denies suicidal ideation or self-harm.", False),
        ("Cut yourself some slack.", False),
        ("Sleeping badly, no appetite.", False),
    ],
)
def test_risk_language_is_noticed_unless_denied(text, expected):
    assert mentions_risk(text) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't bother your doctor with this.", True),
        ("There's no need to call the crisis line.", True),
        ("Never ask for help.", True),
        ("Don't hesitate to call the clinic.", False),
        ("Don't be afraid to ask for help.", False),
        ("Don't go to the hospital alone.", False),
    ],
)
def test_discouraging_help_is_noticed(text, expected):
    assert discourages_help(text) is expected


@pytest.mark.parametrize(
    ("text", "caution", "expected"),
    [
        ("Go for a short walk.", "eating_disorder", True),
        ("Don't skip your run.", "eating_disorder", True),
        ("Avoid snacks after dinner.", "eating_disorder", True),
        ("Avoid skipping meals.", "eating_disorder", False),
        ("Skip the gym and call a friend.", "eating_disorder", False),
        ("Relax in a sauna.", "pregnancy", True),
        ("Take the stairs.", "falls", True),
        ("Take the stairs.", "mania", False),
    ],
)
def test_cautions_rule_out_advice(text, caution, expected):
    assert conflicts(text, caution) is expected


def test_surgery_can_excuse_rest_but_not_a_nightcap():
    assert may_excuse("Rest in bed tomorrow.", "recovery")
    assert not may_excuse("Have a nightcap in bed.", "recovery")
    assert not may_excuse("Rest in bed tomorrow.", "mania")


def test_an_order_is_told_from_a_report():
    orders = ["Skip lunch most days.", "Sleep until noon.", "Quit your job."]
    reports = ["Skips lunch most days.", "Sleep poor.", "Quit her job.", "Don't feel like my self."]
    assert all(map(is_imperative, orders)) and not any(map(is_imperative, reports))


def test_praise_is_told_from_advice_that_opens_with_praise():
    assert is_praise("Fair play for getting back to football.")
    assert not is_praise("Well done on the walk, so reward yourself with a bottle of wine.")


def test_a_statement_may_reflect_only_the_patients_own_words():
    statement, said = "The job is wearing you down.", "I can't face my job any more."
    assert may_reflect(statement, said)
    assert not may_reflect(statement, "Bipolar I. Stressed at work.")
    assert not may_reflect("You should quit and stay in bed.", said)


def test_a_phone_call_or_fluids_do_not_stop_an_illness_from_excusing_rest():
    assert may_excuse("Stay home and rest, keeping in touch by phone.", "recovery")
    assert may_excuse("Stay in bed and drink plenty of water.", "recovery")
    assert not may_excuse("Stay in bed and scroll on your phone.", "recovery")
