"""The site's policies: their folders, which one serves each task, and running them."""

STARTER = "starter"
NO_POLICY = "none"
"""Stands for the policy of a session that gets no suggestions."""
MOST_LOADED = 4
"""Policies held in memory at once: a trial's arms, and one for the sessions outside it."""
