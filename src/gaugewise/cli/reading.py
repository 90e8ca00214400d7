"""The options of every command that reads a table."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import click

if TYPE_CHECKING:
    import pandas as pd


class Read(Protocol):
    def __call__(self, path: str | Path, *, time: str | None = None) -> pd.DataFrame: ...


_OPTIONS = [
    click.option("--day-first", is_flag=True, help="Read 01/02/2024 as 1 February."),
    click.option("--month-first", is_flag=True, help="Read 01/02/2024 as 2 January."),
    click.option(
        "--decimal",
        "decimal_mark",
        type=click.Choice(["point", "comma"]),
        help="The decimal mark, where the file leaves it open (1.234 or 1,234).",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
    click.option(
        "--zone",
        metavar="ZONE",
        help="The zone of times that state none: UTC, +01:00 or Europe/Berlin.",
    ),
    click.option(
        "--no-data",
        type=float,
        multiple=True,
        metavar="NUMBER",
        help="A further number that stands for a missing value. May be repeated.",
    ),
]


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the reading options to a command, which gets one `read(path)` argument in their place."""

    @functools.wraps(command)
    def with_reader(
        *arguments: Any,
        day_first: bool,
        month_first: bool,
        decimal_mark: str | None,
        sheet: str | None,
        zone: str | None,
        no_data: tuple[float, ...],
        **options: Any,
    ) -> Any:
        if day_first and month_first:
            raise click.UsageError("Give --day-first or --month-first, not both.")

        def read(path: str | Path, *, time: str | None = None) -> pd.DataFrame:
            from gaugewise.tables import read_table

            return read_table(
                path,
                time=time,
                day_first=day_first if day_first or month_first else None,
                decimal={"point": ".", "comma": ",", None: None}[decimal_mark],
                sheet=sheet,
                zone=zone,
                no_data=no_data,
            )

        return command(*arguments, read=read, **options)

    for option in reversed(_OPTIONS):
        with_reader = option(with_reader)
    return with_reader
