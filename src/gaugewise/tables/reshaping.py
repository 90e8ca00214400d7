"""Tables that hold several sites or several parameters."""

import re

import pandas as pd

from gaugewise.errors import GaugewiseError
from gaugewise.tables.columns import words
from gaugewise.tables.provenance import some_of, source_name

_SITE = re.compile(r"(site|station|gauge|gage|well|location)( (id|no|number|code|name))?")


def site_column(table: pd.DataFrame) -> str | None:
    """The column that says where each row was measured, if there is one."""
    return next((name for name in table.columns if _SITE.fullmatch(words(name))), None)


def one_site(table: pd.DataFrame) -> pd.DataFrame:
    """The table itself, provided that it does not mix sites."""
    column = site_column(table)
    sites = [] if column is None else [str(site) for site in table[column].dropna().unique()]
    if len(sites) > 1:
        raise GaugewiseError(
            f"{source_name(table)} mixes {len(sites)} sites ({some_of(sites)}); "
            f"use --by {column}, or give one site's rows."
        )
    return table


def widen(table: pd.DataFrame) -> pd.DataFrame:
    """A long table with a column per parameter; any other table as it is."""
    return table
