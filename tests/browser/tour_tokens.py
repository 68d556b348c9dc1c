"""The tour's step for API tokens, on the account page."""


def make_a_token(user):
    user.fill_in("New token", "Create the token")
    user.reads("td strong")
    user.click("Revoke")
    user.submit("Revoke")
    user.reads(".notice")
