"""Alembic's entry point. `Database.migrate` supplies the connection; the `alembic` command,
used only to write a new migration, takes `-x url=...`.
"""

from alembic import context
from sqlalchemy import create_engine

from storage.tables.core import Base

connection = context.config.attributes.get("connection")
if connection is None:
    connection = create_engine(context.get_x_argument(as_dictionary=True)["url"]).connect()

context.configure(connection=connection, target_metadata=Base.metadata, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
