"""The schema, a module for each area. Importing any of them declares all the tables."""

from storage.tables import accounts, core, privacy, ratings, research

__all__ = ["accounts", "core", "privacy", "ratings", "research"]
