"""The PHQ-9 as the policy reads it: a few words appended to the context."""

import re

ITEMS = (
    "interest or pleasure",
    "low mood",
    "sleep",
    "energy",
    "appetite",
    "self-worth",
    "concentration",
    "slowness or restlessness",
    "thoughts of death or self-harm",
)


def with_phq9(context: str, total: int | None, worsened_item: int | None = None) -> str:
    """The context followed by the total and the item (1-9) that worsened most, where known."""
    lines = [context] if context else []
    if total is not None:
        lines.append(f"PHQ-9 total {total}.")
    if worsened_item is not None:
        lines.append(f"Worsened most: {ITEMS[worsened_item - 1]}.")
    return "\n".join(lines)


def phq9_total(context: str) -> int | None:
    """The total that `with_phq9` appended."""
    found = re.search(r"^PHQ-9 total (\d\d?)\.$", context, re.MULTILINE)
    return int(found[1]) if found else None
