"""Settings, read from `STAGEWISE_*` environment variables."""

import os
import sys
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7860
NICENESS = 10
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STAGEWISE_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("stagewise", appauthor=False))
    """The data folder."""
    database_url: str | None = None
    """Overrides the SQLite file in the data folder."""
    public_url: str | None = None
    """The address that users reach, where a proxy stands in front of the server."""
    sign_in_hours: float = Field(default=12, gt=0, le=24 * 30)
    """How long a sign-in lasts."""
    oidc_issuer: str | None = None
    """An OpenID Connect provider. Setting it offers single sign-on."""
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None

    @field_validator("public_url")
    @classmethod
    def _a_bare_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
            raise ValueError("give an address with no path, such as https://stagewise.example.org")
        return f"{parts.scheme}://{parts.netloc}"

    @field_validator("oidc_issuer")
    @classmethod
    def _reached_over_tls(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if url and parts.scheme != "https" and parts.hostname not in LOOPBACK_NAMES:
            raise ValueError("give the provider's https:// address")
        return url

    @model_validator(mode="after")
    def _a_whole_client(self) -> Self:
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise ValueError("set both STAGEWISE_OIDC_ISSUER and STAGEWISE_OIDC_CLIENT_ID")
        return self


def share_cores() -> None:
    """Call it before torch loads. Its threads otherwise spin for milliseconds while they wait, so
    that two processes on the same cores slow each other twentyfold.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")


def lower_priority() -> None:
    """Give way to the server. Threads and processes that start later inherit it."""
    if sys.platform != "win32":
        os.nice(NICENESS)
