"""Tables written in random dialects, and by our own writer, read back as they were."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gaugewise import tables

TIME_FORMS = [
    "%Y-%m-%dT%H:%M:%S",
    "%Y/%m/%d %H:%M",
    "%d/%m/%Y %H:%M",
    "%m/%d/%Y %I:%M %p",
    "%d.%m.%Y %H:%M",
    "%d %b %Y %H:%M",
    "%Y-%m-%d|%H:%M",
    "%d-%b-%Y|%H%M",
    "%Y%m%d%H%M",
]
PREAMBLES = [[], [["Weir record"], []], [["# by logger 7"]], [["Site:", "Weir"], ["Area:", "12"]]]


def in_random_dialect(random, times, values, censored):
    def pick(options):
        return options[random.integers(len(options))]

    separator, form = pick(",;\t "), pick(TIME_FORMS)
    marks = str.maketrans(pick([{",": ""}, {}, {",": "", ".": ","}, {",": ".", ".": ","}]))
    missing = pick(["", "NA", "Ice", "#N/A", "-9999", "-999", "NAN"])

    def number(value, below):
        return missing if np.isnan(value) else "<" * int(below) + f"{value:,.2f}".translate(marks)

    header = [*(["Date", "Time"] if "|" in form else ["time"]), "Temp °C", "flow", "zinc"]
    lines = [header] + [[""] * (len(header) - 3) + ["°C", "m³/s", "µg/L"]] * pick([0, 1])
    rows = [
        [*time.strftime(form).split("|"), *map(number, row, flags)]
        for time, row, flags in zip(times, values, censored, strict=True)
    ]
    lines += rows[:: pick([1, -1])]
    lines.insert(random.integers(3, len(lines)), [])
    text, ending = io.StringIO(), pick(["\n", "\r\n", "\r"])
    if separator == " ":
        text.writelines("".join(f"{cell:>24}" for cell in line) + ending for line in lines)
    else:
        quoting = pick([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
        writer.writerows(pick(PREAMBLES) + lines)
    content = text.getvalue().encode(pick(["utf-8", "utf-8-sig", "cp1252", "utf-16"]))
    return pick([bytes, gzip.compress])(content)


@pytest.mark.parametrize("seed", range(50))
def test_random_dialects(read, seed):
    random = np.random.default_rng(seed)
    start = pd.Timestamp(int(random.integers(1850, 2025)), int(random.integers(1, 13)), 8)
    times = pd.date_range(start, periods=24, freq=f"{random.integers(400, 3000)}min")
    values = (random.normal(size=(24, 3)) * [10, 3000, 1]).round(2)
    values[random.random(values.shape) < 0.15] = np.nan
    censored = (random.random(values.shape) < [0, 0, 0.3]) & ~np.isnan(values)
    table = tables.in_time_order(read(in_random_dialect(random, times, values, censored)))
    assert list(table.index) == list(times)
    for at, name in enumerate(["Temp °C", "flow", "zinc"]):
        low, high = tables.bounds(table, name)
        assert_array_equal(high, values[:, at])
        assert_array_equal(np.isinf(low), censored[:, at])


TEXTS = ["=SUM(A1)", "+x", "-x y", "@cmd", "'=kept", 'say "a,b"', "two\n# lines", "None", None]


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("1845-01-01", periods=9, freq="1500ms", name="time", unit="us"),
        pd.date_range("2020-01-01", periods=9, tz="-03:30", name="time", unit="us"),
        pd.RangeIndex(1, 10, name="row"),
    ],
)
def test_our_own_output_reads_back_identically(read, index):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "=estimate": random.normal(size=9) * 10.0 ** random.integers(-12, 12, 9),
            "chosen": random.random(9) < 0.5,
            "site": ["007"] * 9,
            "flag": TEXTS,
        },
        index=index,
    )
    written = tables.csv_bytes(frame)
    pd.testing.assert_frame_equal(read(written), frame, check_exact=True, check_freq=False)
    header, *rows = csv.reader(io.StringIO(written.decode()))
    assert not any(cell.startswith(tuple("=+-@")) for cell in [*header, *(r[-1] for r in rows)])
    assert {row[2] for row in rows} == {"true", "false"}


def test_an_unnamed_index_is_not_written():
    assert (
        tables.csv_bytes(pd.DataFrame({"a": [-1.5, np.nan], "b": [1, 2]})) == b"a,b\n-1.5,1\n,2\n"
    )
