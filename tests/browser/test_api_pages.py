from playwright.sync_api import expect


def test_a_token_is_made_tried_on_the_docs_page_and_revoked(clinician):
    page = clinician.page
    page.get_by_role("link", name="Dr Rivera").click()
    clinician.button("New token").click()
    page.get_by_label("Label").fill("Text messages")
    page.get_by_label("Scope").select_option("messaging")
    clinician.button("Create the token").click()
    token = page.get_by_label("Your new token").input_value()

    docs = page.context.new_page()
    docs.goto(page.get_by_role("link", name="HTTP API").evaluate("link => link.href"))
    docs.get_by_role("button", name="Authorize", exact=True).click()
    docs.locator(".auth-container input").fill(token)
    docs.locator(".auth-container .authorize").click()
    docs.locator(".auth-container .btn-done").click()
    docs.get_by_text("List Sessions").click()
    docs.get_by_role("button", name="Try it out").click()
    docs.get_by_role("button", name="Execute").click()
    answer = docs.locator(".live-responses-table")
    expect(answer).to_contain_text("P07")

    page.reload()
    row = page.get_by_role("row", name="Text messages")
    expect(row).to_contain_text("messaging")
    expect(row).not_to_contain_text("Never")
    assert token not in page.content()
    row.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    clinician.sees("Revoked Text messages.")
    docs.get_by_role("button", name="Execute").click()
    expect(answer).to_contain_text("revoked")
