from playwright.sync_api import expect


def test_consent_is_asked_masking_is_previewed_and_harm_is_logged(clinician):
    page = clinician.page
    card = page.get_by_role("region", name="Consent and privacy")
    expect(card).to_contain_text("Has P07 consented")

    clinician.button("Some…").click()
    expect(page.locator("dialog input:checked")).to_have_count(0)
    for purpose, answer in (("Training", "No"), ("Rating", "Yes"), ("Export", "Yes")):
        page.get_by_role("group", name=purpose).get_by_label(answer).check()
    clinician.button("Record consent").click()
    expect(card).to_contain_text("No training")

    clinician.message.fill("Hi Maria, take sertraline and walk with <b>bear</b>.")
    clinician.button("Preview masking").click()
    expect(page.locator(".masked del")).to_have_text(["Maria"])
    page.get_by_label("A name that was missed").fill("bear")
    page.keyboard.press("Enter")
    expect(page.locator(".masked del")).to_have_text(["Maria", "bear"])
    clinician.button("Close").click()

    clinician.button("Log adverse event").click()
    page.get_by_label("What happened").select_option("hospital admission")
    page.get_by_label("Description").fill("Admitted overnight.")
    clinician.button("Log event").click()
    expect(card).to_contain_text("Serious")


def test_an_admin_withdraws_a_patient(clinician):
    page = clinician.page
    clinician.button("Yes to all three").click()
    clinician.sees("✓ Export")
    page.get_by_role("link", name="Patients").click()
    page.get_by_role("button", name="P07").click()

    clinician.button("Withdraw and erase").click()
    page.get_by_label("Type the patient's code").fill("P08")
    clinician.button("Erase for good").click()
    clinician.sees("That is not this patient's code.")
    page.get_by_label("Type the patient's code").fill("p07")
    clinician.button("Erase for good").click()

    clinician.sees("Policies trained on them: None")
    clinician.button("Close").click()
    clinician.sees("No patients yet")
    expect(page.get_by_role("region", name="Withdrawals")).to_contain_text("patient-")
