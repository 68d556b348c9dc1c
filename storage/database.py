"""Opens the database, brings its schema up to date, and hands out short transactions."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from pydantic_core import from_json, to_json
from sqlalchemy import URL, Connection, create_engine, event, inspect, select, table
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.orm import Session

_PRAGMAS = (
    *("busy_timeout=15000", "journal_mode=WAL", "foreign_keys=ON", "synchronous=FULL"),
    *("secure_delete=ON", "temp_store=MEMORY"),  # no stray copy of a text stays on any disk
)
_TRY_AGAIN = "Nothing that was saved before is lost. Free some space, then try again."
_FAILURES = {
    sqlite3.SQLITE_FULL: f"The disk is full, so this was not saved. {_TRY_AGAIN}",
    sqlite3.SQLITE_IOERR: f"The disk is full or failing, so this was not saved. {_TRY_AGAIN}",
    sqlite3.SQLITE_READONLY: "The database is read-only, so this was not saved.",
    sqlite3.SQLITE_BUSY: "The database is busy with another job. Try again in a moment.",
}


class StorageError(OSError):
    """The disk or a stored file is at fault. The message is for the user, and quotes no text."""


class DamagedDatabase(StorageError):
    def __init__(self) -> None:
        super().__init__("The database is damaged. Bring back a backup with `stagewise restore`.")


class Database:
    def __init__(self, url: str | URL) -> None:
        self.engine = create_engine(
            url,
            hide_parameters=True,  # they are patient text, which must not be quoted in an error
            json_serializer=lambda value: to_json(value).decode(),
            json_deserializer=from_json,
        )
        self.file: Path | None = None
        if self.engine.dialect.name == "sqlite":
            name = self.engine.url.database
            self.file = Path(name).resolve() if name and name != ":memory:" else None
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
            event.listen(self.engine, "handle_error", _on_sqlite_error)
        self._writer = self.engine.execution_options(writes=True)

    @classmethod
    def at(cls, file: Path) -> Self:
        return cls(URL.create("sqlite", database=str(file)))

    def close(self) -> None:
        self.engine.dispose()

    def migrate(self, before: Callable[[str], object] = lambda revision: None) -> None:
        """Upgrade in one transaction. `before` gets the old revision while writers are held off."""
        config = Config()
        config.set_main_option("script_location", "storage:migrations")
        known = [step.revision for step in ScriptDirectory.from_config(config).walk_revisions()]
        with self.engine.connect() as connection:
            if _revision(connection) == known[0]:
                return
        with self._changing_schema() as connection:
            revision = _revision(connection)
            if revision not in (None, *known):
                raise StorageError("The database is from a newer Stagewise. Upgrade to open it.")
            if revision and revision != known[0]:
                before(revision)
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

    def scrub(self) -> None:
        """Leave no trace of deleted rows in the file or in its write-ahead log."""
        if self.file:
            self._outside_transaction("VACUUM")
            [(blocked, *_)] = self._outside_transaction("PRAGMA wal_checkpoint(TRUNCATE)")
            if blocked:
                raise StorageError(_FAILURES[sqlite3.SQLITE_BUSY])

    def copy_to(self, file: Path) -> None:
        """Write one moment of the database to a new file. Writers carry on meanwhile."""
        self._outside_transaction("VACUUM INTO ?", str(file))

    def check(self) -> None:
        if self._outside_transaction("PRAGMA integrity_check") != [("ok",)]:
            raise DamagedDatabase

    def has_rows(self, *tables: str) -> bool:
        with self.engine.connect() as connection:
            present = filter(inspect(connection).has_table, tables)
            return any(connection.scalar(select(1).select_from(table(t)).limit(1)) for t in present)

    def in_use_elsewhere(self) -> bool:
        """SQLite gives an exclusive lock only while no other connection has the file open."""
        self.close()
        with closing(sqlite3.connect(str(self.file), timeout=1)) as connection:
            try:
                connection.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
            except sqlite3.Error as error:
                return _code(error) == sqlite3.SQLITE_BUSY
        return False

    @contextmanager
    def _changing_schema(self) -> Iterator[Connection]:
        """SQLite alters a table by dropping it, which would cascade, so keys are checked after."""
        with self._writer.connect() as connection:
            if self.file:
                connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
                connection.detach()  # never back into the pool
            with connection.begin():
                yield connection
                if self.file and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise StorageError("The upgrade would leave rows without their parent.")

    def _outside_transaction(self, statement: str, *values: str) -> list[Any]:
        with self.engine.connect().execution_options(no_transaction=True) as connection:
            result = connection.exec_driver_sql(statement, values)
            return list(result) if result.returns_rows else []


def _revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `_begin_sqlite` opens the transactions
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    """A writer takes the lock before it reads, so what it checked still holds when it writes."""
    options = connection.get_execution_options()
    if not options.get("no_transaction"):
        connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("writes") else "BEGIN")


def _on_sqlite_error(context: ExceptionContext) -> None:
    code = _code(context.original_exception)
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        raise DamagedDatabase
    if message := _FAILURES.get(code):
        raise StorageError(message)


def _code(error: BaseException) -> int:
    """SQLite's primary result code is the low byte of the extended one."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
