"""What a table remembers of its reading. It rides in `DataFrame.attrs`, so slices keep it."""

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


def sources(table: pd.DataFrame) -> list[dict[str, str]]:
    """The `path` and `sha256` of each file behind the table; empty for a user's own frame."""
    return [dict(source) for source in table.attrs.get("sources", ())]


def source_name(table: pd.DataFrame) -> str:
    """What to call the table in a message."""
    return " with ".join(PurePath(source["path"]).name for source in sources(table)) or "the table"


def counted(count: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: list[str], most: int = 5) -> str:
    """A list short enough for a one-line message."""
    shown = ", ".join(" ".join(item.split())[:80] for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
