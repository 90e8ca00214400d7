"""Columns that pandas can parse by itself, many times faster than text is parsed here.

The opening rows decide. Where a later cell does not fit, pandas leaves text to be read as usual.
"""

import math
import re
from dataclasses import dataclass

from gaugewise.tables.cells import Kind, is_time_name
from gaugewise.tables.columns import is_label, is_site_name
from gaugewise.tables.layout import Row
from gaugewise.tables.numerals import parse_numeral

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?")


@dataclass
class Shortcuts:
    decimal: str
    numbers: set[int]
    dates: set[int]


def find_shortcuts(
    sample: list[Row], names: list[str], separator: str, decimal: str | None
) -> Shortcuts:
    mark = decimal or _decimal_mark(sample, separator)
    shortcuts = Shortcuts(mark or ".", set(), set())
    for at in range(max(len(row.cells) for row in sample)):
        filled = [row for row in sample if row.kind(at) != Kind.BLANK]
        cells, kinds = [row.cells[at] for row in filled], {row.kind(at) for row in filled}
        name = names[at] if at < len(names) else ""
        if kinds == {Kind.DATE} and _is_iso(cells):
            shortcuts.dates.add(at)
        elif mark and kinds <= {Kind.NUMBER} and not _may_be_code(name, cells):
            shortcuts.numbers.add(at)
    return shortcuts


def _decimal_mark(sample: list[Row], separator: str) -> str | None:
    """The mark, if the opening rows leave no doubt of it."""
    numerals = [
        numeral
        for row in sample[:100]
        for cell, kind in zip(row.cells, row.kinds, strict=True)
        if kind == Kind.NUMBER and (numeral := parse_numeral(cell))
    ]
    needs_comma = any(math.isnan(numeral.with_point) for numeral in numerals)
    needs_point = separator == "," or any(math.isnan(numeral.with_comma) for numeral in numerals)
    return None if needs_comma == needs_point else "," if needs_comma else "."


def _may_be_code(name: str, cells: list[str]) -> bool:
    """Whether the way the digits are written may matter."""
    named = is_label(name) or is_site_name(name) or is_time_name(name)
    return named or any(re.fullmatch(r"0\d+|\d{16,}", cell) for cell in cells)


def _is_iso(cells: list[str]) -> bool:
    """Enough dates for speed to matter, all in one ISO 8601 form, which pandas then insists on."""
    return len(cells) > 100 and len(set(map(len, cells))) == 1 and all(map(_ISO.fullmatch, cells))
