from datetime import UTC, datetime, timedelta, timezone

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text
from sqlalchemy.exc import IntegrityError

from storage.database import Database
from storage.tables.core import Base, Patient, SiteValue, Stage


@pytest.fixture
def database(tmp_path):
    database = Database(f"sqlite:///{tmp_path / 'test.db'}")
    database.migrate()
    yield database
    database.engine.dispose()


def test_the_migrations_build_the_schema_that_the_tables_declare(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_migrating_again_keeps_the_rows_and_the_pseudonym_key(database):
    with database.write() as db:
        db.add(Patient(code="P07", code_key="p07"))
        key = db.get(SiteValue, "pseudonym_key").value

    database.migrate()

    with database.read() as db:
        assert db.scalar(select(Patient.code)) == "P07"
        assert db.get(SiteValue, "pseudonym_key").value == key


def test_a_reader_keeps_its_snapshot_and_does_not_block_a_writer(database):
    with database.read() as reader:
        assert reader.scalar(text("PRAGMA journal_mode")) == "wal"
        assert reader.scalar(select(Patient)) is None
        with database.write() as db:
            db.add(Patient(code="P07", code_key="p07"))
        assert reader.scalar(select(Patient)) is None


def test_a_broken_foreign_key_discards_the_transaction_and_quotes_no_text(database):
    with pytest.raises(IntegrityError) as raised, database.write() as db:
        db.add(Patient(code="P07", code_key="p07"))
        db.flush()
        db.add(Stage(session_id="missing", number=1, text="Private words."))

    assert "Private" not in str(raised.value)
    with database.read() as db:
        assert db.scalar(select(Patient)) is None


def test_a_moment_comes_back_in_utc(database):
    noon = datetime(2027, 1, 2, 12, tzinfo=timezone(timedelta(hours=5)))
    with database.write() as db:
        db.add(Patient(code="P07", code_key="p07", created_at=noon))
    with database.read() as db:
        assert db.scalar(select(Patient.created_at)) == datetime(2027, 1, 2, 7, tzinfo=UTC)
