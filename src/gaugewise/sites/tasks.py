"""One site's work, packed so that it can run on a machine that has none of the files."""

import hashlib
import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from gaugewise.errors import GaugewiseError
from gaugewise.results import Result

Job = Callable[..., Result]
_PACKAGES = ("gaugewise", "numpy", "pandas", "scipy", "scikit-learn", "numba")


@dataclass(frozen=True)
class SiteTask:
    """`job(table, **options)` for one site."""

    site: str
    job: Job
    table: pd.DataFrame
    options: dict[str, Any]

    def fingerprint(self) -> str:
        """Changes with this site's rows, the settings and the software; not with other sites."""
        job = getattr(self.job, "__qualname__", None) or joblib.hash(self.job)
        work = [self.site, job, _versions(), self.table, self.options]
        return hashlib.sha256(json.dumps(work, sort_keys=True, default=_plain).encode()).hexdigest()


@dataclass(frozen=True)
class SiteAnswer:
    """A site's files and key figures. Without files, `message` says why it failed."""

    message: str
    figures: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)


def run_site(task: SiteTask) -> SiteAnswer:
    """Fit one site. Whatever goes wrong there must not stop the others."""
    try:
        result = task.job(task.table, **task.options)
        with tempfile.TemporaryDirectory() as scratch:
            files = {path.name: path.read_bytes() for path in result.save(scratch)}
        figures = json.loads(json.dumps(result.key_figures(), default=_figure))
        return SiteAnswer(result.headline(), figures, files)
    except GaugewiseError as error:
        return SiteAnswer(str(error))
    except Exception as error:
        return SiteAnswer(" ".join(f"Unexpected {type(error).__name__}: {error}".split()))


@cache
def _versions() -> list[str]:
    return [version(package) for package in _PACKAGES]


def _figure(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)


def _plain(value: object) -> object:
    if isinstance(value, pd.DataFrame):
        cells = pd.util.hash_pandas_object(value).to_numpy()
        layout = [str(value.index.dtype), *map(str, value.columns), *map(str, value.dtypes)]
        return [layout, hashlib.sha256(cells.tobytes()).hexdigest()]
    return str(value) if isinstance(value, Path) else joblib.hash(value)
