"""From a path to a table."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from gaugewise.errors import GaugewiseError
from gaugewise.tables import files, workbooks
from gaugewise.tables.body import read_body
from gaugewise.tables.frames import Hints, settle
from gaugewise.tables.layout import find_layout
from gaugewise.tables.provenance import with_notes


def read_table(
    path: str | Path,
    *,
    time: str | None = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    zone: str | None = None,
    no_data: Sequence[float] = (),
) -> pd.DataFrame:
    """Read delimited text or a workbook, gzipped or not, as an agency, logger or person wrote it.

    The rows keep the file's order. `reading_notes(table)` says what was assumed. The options are
    for what a file leaves open:

    time: the column of dates, where there are several.
    day_first: True reads 01/02/2024 as 1 February, False as 2 January.
    decimal: "." or ",", for numbers such as 1,234.
    sheet: a workbook's sheet, by name or by number from 1.
    zone: for times that state none: "UTC", "+01:00" or "Europe/Berlin".
    no_data: further numbers that stand for a missing value.
    """
    if not isinstance(path, str | PathLike):
        raise GaugewiseError(f"read_table takes a file's path, not a {type(path).__name__}.")
    if decimal not in (None, ".", ","):
        raise GaugewiseError(f"The decimal mark is '.' or ',', not '{decimal}'.")
    notes: list[str] = []
    try:
        content, digest = files.load(Path(path).expanduser())
        is_workbook = workbooks.is_workbook(content)
        content = (
            workbooks.sheet_text(content, sheet, notes)
            if is_workbook
            else files.plain_text(content)
        )
        layout = find_layout(content, "\t" if is_workbook else None)
        body = read_body(content, layout, decimal, notes)
        del content  # as large as the table itself
        hints = Hints(
            time=time,
            day_first=day_first,
            decimal=decimal,
            zone=zone,
            no_data=no_data,
            parsed_with=body.parsed_with,
            separator=layout.separator,
            preamble=body.preamble,
        )
        table = settle(body.cells, hints, notes)
    except GaugewiseError as error:
        raise GaugewiseError(f"{Path(path).name or path}: {error}") from None
    table.attrs |= {
        "sources": {str(path): digest},
        "units": body.units,
        "layout": f"{'a workbook' if is_workbook else body.separation}; {body.placing}",
    }
    return with_notes(table, *notes)
