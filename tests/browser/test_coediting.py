from playwright.sync_api import expect

from tests.scripted import DECAF, ESPRESSO, NAP, SHORT_NAP, TEA

MARKUP = "<img src=x onerror=alert(1)> <b>b</b> ![i](x) ${1+1} {{x}} &amp;"


def test_a_routine_stage_takes_three_keys_and_copies_only_the_message(clinician):
    clinician.context.fill("Sleeping badly.")
    clinician.ask(ESPRESSO)
    expect(clinician.candidates.nth(1).locator("del")).to_have_text("an espresso")
    expect(clinician.candidates.nth(1).locator("ins")).to_have_text("a herbal tea")
    expect(clinician.candidates.nth(1)).to_contain_text("Q 0.73 (+0.60)")
    expect(clinician.candidates.nth(2)).to_contain_text("From the library")

    clinician.accept_and_commit()

    assert clinician.clipboard() == TEA
    expect(clinician.earlier).to_contain_text(TEA)
    expect(clinician.context).to_have_value("Sleeping badly.")
    expect(clinician.message).to_be_empty()
    expect(clinician.page.locator("aside .scatterlayer .point")).to_have_count(2)


def test_changes_are_taken_singly_undone_flagged_and_locked(clinician):
    page = clinician.page
    clinician.ask(f"{NAP} {ESPRESSO} You need more discipline.")
    clinician.sees("Check this sentence yourself")

    clinician.candidates.nth(1).get_by_role("button", name="Use this change").first.click()
    expect(clinician.message).to_have_value(f"{SHORT_NAP} {ESPRESSO} You need more discipline.")
    clinician.sees("The draft you asked about")
    page.keyboard.press("u")
    clinician.sees("Your draft: Q")

    clinician.button("Flag as harmful").last.click()
    clinician.button("Flag").click()
    expect(clinician.candidates.nth(2).get_by_role("button")).to_have_count(0)

    clinician.button("Lock").first.click()
    clinician.sees("You locked it.")
    page.keyboard.press("1")
    expect(clinician.message).to_have_value(f"{NAP} {DECAF} You need more discipline.")


def test_editing_after_accepting_disables_the_old_suggestions(clinician):
    clinician.ask(ESPRESSO)
    clinician.page.keyboard.press("e")
    expect(clinician.message).to_be_focused()
    expect(clinician.message).to_be_editable()

    clinician.page.keyboard.type(" Enjoy 1.")

    expect(clinician.message).to_have_value(f"{TEA} Enjoy 1.")
    expect(clinician.button("Accept").first).to_be_disabled()


def test_item_9_raises_a_prompt_that_stands_and_shows_in_the_caseload(clinician, policy):
    page = clinician.page
    for answers in ([1] * 8 + [0], [1, 1, 3, 1, 1, 1, 1, 1, 1]):
        expect(page.locator(".risk")).to_be_hidden()
        page.locator(".phq9 summary").click()
        clinician.button("Enter all nine answers").click()
        for item, answer in zip(page.get_by_role("radiogroup").all(), answers, strict=True):
            item.get_by_label(f"{answer} ·").check()
        clinician.sees(f"total {sum(answers)}")
        if answers[8]:
            clinician.sees("worsened most: sleep")
        clinician.message.fill("Walk.")
        page.keyboard.press("Control+Shift+Enter")
        expect(clinician.message).to_be_empty()

    page.get_by_label("Falls").check()
    clinician.ask(ESPRESSO)
    assert policy.requests[-1].cautions == ("falls",)
    clinician.sees("Stage 2: PHQ-9 item 9 was answered 1.")
    page.get_by_label("Back to the caseload").click()
    expect(page.get_by_role("region", name="Due next")).to_contain_text("Assess risk")

    page.get_by_label("Patient code").fill("p0")
    page.keyboard.press("Enter")
    expect(page.locator(".entry")).to_be_focused()


def test_a_plan_is_amended_printed_ended_and_given_its_outcome_later(clinician):
    page = clinician.page
    clinician.context.fill("Private context.")
    clinician.message.fill("Walk at nine.")
    clinician.button("Commit and copy").click()
    clinician.sees("Stage 1 is committed")
    clinician.message.fill("Never sent.")
    page.get_by_label("Not sent").check()
    clinician.button("Commit").click()
    clinician.sees("Nothing was copied")
    assert clinician.clipboard() == "Walk at nine."

    clinician.button("Amend").last.click()
    page.get_by_label("Amended message").fill("Walk at ten.")
    clinician.button("Save amendment").click()
    page.get_by_text("Earlier versions").click()
    clinician.sees("Walk at nine.")

    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    page.emulate_media(media="screen")
    assert "Walk at ten." in printed
    assert not any(word in printed for word in ("Private", "Never sent", "nine", "Sign out"))

    clinician.button("End session").click()
    page.get_by_label("Ended early").check()
    page.get_by_label("Reason").fill("Moved away.")
    page.get_by_role("dialog").get_by_role("button", name="End session").click()
    clinician.sees("This session was ended early")
    page.get_by_label("Back to the caseload").click()
    page.get_by_role("region", name="Awaiting outcome").get_by_role("link").click()
    clinician.record_outcome("Helped")
    clinician.record_outcome("Did not help")
    clinician.button("Extend session").click()
    clinician.button("Save").click()
    expect(page.get_by_role("heading", name="Stage 3")).to_be_visible()


def test_markup_stays_text_on_the_page_and_in_the_trace(clinician):
    page = clinician.page
    page.get_by_label("Back to the caseload").click()
    clinician.start(MARKUP)
    clinician.context.fill(MARKUP)
    clinician.ask(f"{MARKUP}\n\n{ESPRESSO}")
    expect(clinician.candidates.first).to_contain_text(MARKUP)

    page.locator(".round .trace").last.locator(".point").nth(2).hover(force=True)
    hover = page.locator(".round .hovertext")
    for text in ("unverified search step", "<b>b</b>", "${1+1}", "&amp;", "herbal tea"):
        expect(hover).to_contain_text(text)

    clinician.accept_and_commit()
    expect(clinician.earlier).to_contain_text(MARKUP)
    expect(page.locator(".sw-coedit img")).to_have_count(0)
    page.get_by_label("Back to the caseload").click()
    expect(page.locator(".entry").last).to_contain_text(MARKUP)


def test_the_page_fits_a_tablet_and_remembers_dark(clinician):
    page = clinician.page
    page.set_viewport_size({"width": 768, "height": 1024})
    clinician.ask(f"{NAP} {ESPRESSO} {'x' * 150}")
    page.locator(".round .point").first.wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= 768

    page.get_by_label("Switch between light and dark").click()
    page.reload()

    expect(page.locator(".editor")).to_have_css("background-color", "rgb(27, 36, 40)")


def test_a_warning_is_not_repeated_by_the_reason(clinician):
    clinician.ask("You need more discipline.")

    clinician.sees("Check this sentence yourself")
    expect(clinician.page.locator(".round")).not_to_contain_text("Nothing in the script")
