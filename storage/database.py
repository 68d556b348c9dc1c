"""Opens the database, brings its schema up to date, and hands out short transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection as SqliteConnection

from alembic import command
from alembic.config import Config
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.orm import Session


class Database:
    def __init__(self, url: str | URL) -> None:
        # Bound values are patient text, which must not be quoted in an error.
        self.engine = create_engine(url, hide_parameters=True)
        if self.engine.dialect.name == "sqlite":
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
        self._writer = self.engine.execution_options(writes=True)

    def migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "storage:migrations")
        with self._writer.begin() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    def read(self) -> Session:
        """A consistent snapshot that never blocks a writer. Use it in a `with` block."""
        return Session(self.engine)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction: committed if the block ends normally, else discarded."""
        with Session(self._writer, expire_on_commit=False) as db, db.begin():
            yield db


def _configure_sqlite(connection: SqliteConnection, _record: object) -> None:
    connection.isolation_level = None  # `_begin_sqlite` opens the transactions
    for pragma in ("busy_timeout=15000", "journal_mode=WAL", "foreign_keys=ON", "synchronous=FULL"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    """A writer takes the lock before it reads, so what it checked still holds when it writes."""
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
