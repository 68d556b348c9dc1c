from threading import Event

from playwright.sync_api import expect

from models.policy.suggestion import MAX_CHARACTERS
from tests.browser.driver import Clinician
from tests.conftest import PASSWORD
from tests.scripted import ESPRESSO


def test_a_refresh_straight_after_typing_keeps_the_text(clinician):
    clinician.page.keyboard.type("Walk ≥ ½ mile 🙂")
    clinician.page.reload()

    expect(clinician.message).to_have_value("Walk ≥ ½ mile 🙂")


def test_typing_while_the_server_is_down_is_saved_when_it_returns(clinician, server):
    server.stop()
    clinician.message.fill("Typed in the dark.")
    clinician.sees("cannot be reached")

    server.start()

    expect(clinician.page.get_by_text("Saved", exact=True)).to_be_visible()
    clinician.page.reload()
    expect(clinician.message).to_have_value("Typed in the dark.")


def test_saving_resumes_after_signing_in_again(clinician, window):
    window.clear_cookies()
    clinician.message.fill("Typed after hours.")

    with window.expect_page() as opened:
        clinician.page.get_by_role("link", name="Sign in in a new tab").click()
    opened.value.get_by_label("Name").fill("dr rivera")
    opened.value.get_by_label("Password").fill(PASSWORD)
    opened.value.keyboard.press("Enter")

    expect(clinician.page.get_by_text("Saved", exact=True)).to_be_visible()
    expect(clinician.message).to_have_value("Typed after hours.")


def test_a_second_tab_shows_both_versions_and_overwrites_only_when_told(clinician, window):
    second = Clinician(window.new_page())
    second.page.goto(clinician.page.url)
    expect(second.message).to_be_visible()
    clinician.write("Newer work.")

    second.message.fill("From the old tab.")

    second.sees("changed in another tab")
    second.sees("Newer work.")
    expect(second.message).to_have_value("From the old tab.")
    clinician.page.reload()
    expect(clinician.message).to_have_value("Newer work.")

    second.button("Replace it with mine").click()
    expect(second.page.get_by_text("Saved", exact=True)).to_be_visible()
    clinician.page.reload()
    expect(clinician.message).to_have_value("From the old tab.")


def test_a_click_into_an_old_window_commits_no_text_that_it_did_not_show(clinician, window):
    clinician.write("Older words.")
    second = Clinician(window.new_page())
    second.page.goto(clinician.page.url)
    second.write("Newer words.")
    expect(clinician.message).to_have_value("Older words.")

    clinician.button("Commit and copy").evaluate(
        "button => { window.dispatchEvent(new Event('focus')); button.click(); }"
    )

    clinician.sees("changed in another tab")
    expect(clinician.message).to_have_value("Newer words.")
    expect(clinician.earlier).to_have_count(0)


def test_a_late_answer_leaves_the_commits_notice_and_esc_leaves_an_amendment(clinician, policy):
    thinking, answer = Event(), Event()
    policy.before_answering = lambda: (thinking.set(), answer.wait(20))
    clinician.write(ESPRESSO)
    clinician.button("Suggest").click()
    assert thinking.wait(20)
    clinician.button("Commit and copy").click()
    clinician.sees("its text is copied")

    answer.set()

    expect(clinician.button("Suggest")).to_be_visible()
    clinician.sees("its text is copied")

    clinician.button("Amend").click()
    clinician.page.get_by_label("Amended message").fill("Walk at ten.")
    clinician.page.keyboard.press("Escape")
    clinician.button("Save amendment").click()
    expect(clinician.earlier).to_contain_text("Walk at ten.")


def test_the_phq9_is_held_still_while_a_step_is_in_flight(clinician):
    clinician.write("Walk.")

    assert clinician.button("Commit and copy").evaluate(
        "button => (button.click(), document.querySelector('.phq9').inert)"
    )

    clinician.sees("Stage 1 is committed")
    expect(clinician.page.locator(".phq9")).to_have_js_property("inert", False)


def test_a_slow_suggestion_does_not_disturb_newer_typing(clinician, policy):
    thinking, answer = Event(), Event()
    policy.before_answering = lambda: (thinking.set(), answer.wait(20))
    clinician.write(ESPRESSO)
    clinician.button("Suggest").click()
    assert thinking.wait(20)

    clinician.write("Newer words.")
    answer.set()

    clinician.sees("changed while the model was thinking")
    expect(clinician.message).to_have_value("Newer words.")
    expect(clinician.message).to_be_focused()
    expect(clinician.candidates).to_have_count(0)


def test_bad_input_and_a_failed_model_leave_the_text_and_a_double_click_commits_once(
    clinician, policy
):
    clinician.button("Suggest").click()
    clinician.sees("The message is empty")

    too_long = "word " * (MAX_CHARACTERS // 5 + 1)
    clinician.message.fill(too_long)
    clinician.button("Commit and copy").click()
    clinician.sees("10,005 characters; the limit is 10,000")
    expect(clinician.message).to_have_value(too_long)

    policy.before_answering = lambda: 1 / 0
    clinician.message.fill(ESPRESSO)
    clinician.button("Suggest").click()
    clinician.sees("The model failed")
    clinician.button("Commit and copy").dblclick()

    clinician.sees("Stage 1 is committed")
    expect(clinician.earlier.get_by_role("listitem")).to_have_count(1)
