import pytest

from collab.http_api.api_tokens import create_token


@pytest.fixture
def api(client, site, clinician):
    """A client that holds the clinician's token."""
    client.headers["Authorization"] = f"Bearer {create_token(site, clinician, 'Tests')}"
    return client
