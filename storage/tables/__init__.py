"""The schema, a module for each area. Importing any of them declares all the tables."""

from storage.tables import (
    accounts,
    core,
    http_api,
    policies,
    privacy,
    ratings,
    research,
    training,
    trials,
)

__all__ = [
    "accounts",
    "core",
    "http_api",
    "policies",
    "privacy",
    "ratings",
    "research",
    "training",
    "trials",
]
