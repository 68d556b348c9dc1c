"""Settings, read from `STAGEWISE_*` environment variables."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7860


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STAGEWISE_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("stagewise", appauthor=False))
    """The data folder."""
    database_url: str | None = None
    """Overrides the SQLite file in the data folder."""
    public_url: str | None = None
    """The address that users reach, where a proxy stands in front of the server."""
