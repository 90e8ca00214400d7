"""What a table remembers of its reading. It rides in `DataFrame.attrs`, so slices keep it."""

from collections.abc import Iterable
from pathlib import PurePath

import pandas as pd


def reading_notes(table: pd.DataFrame) -> list[str]:
    """Sentences saying what was assumed, or set aside, in reading the table."""
    return list(table.attrs.get("notes", ()))


def with_notes(table: pd.DataFrame, *notes: str) -> pd.DataFrame:
    """The same table with more reading notes; the one passed in is left as it was."""
    noted = table.copy(deep=False)
    noted.attrs["notes"] = list(dict.fromkeys([*reading_notes(table), *filter(None, notes)]))
    return noted


def sources(table: pd.DataFrame) -> dict[str, str]:
    """The path and SHA-256 of each file behind the table; empty for a user's own frame."""
    return dict(table.attrs.get("sources", {}))


def source_name(table: pd.DataFrame) -> str:
    """What to call the table in a message."""
    return " with ".join(PurePath(path).name for path in sources(table)) or "the table"


def some_of(items: Iterable[object], most: int = 5) -> str:
    """A list cut short enough for a one-line message."""
    texts = [" ".join(str(item).split())[:80] for item in items]
    shown = ", ".join(texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"
