"""How loops are compiled: on first use, and kept on disk for as long as the result is right."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit

from gaugewise import __version__

Decorator = Callable[[Callable[..., Any]], Any]


def cached(**options: Any) -> Decorator:
    """`numba.njit(cache=True, **options)`, compiled again for any change in the function's folder.

    Numba watches only the function's own file, though it compiles in all that the file imports,
    and pip leaves numba's files behind in an upgrade. Numba names those files after the function,
    so the name is given a digest of the release and of every module beside the function's own.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_digest(Path(inspect.getfile(function)).parent)}"
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # neither the install nor the user's cache folder can be written
            return njit(**options)(function)

    return decorate


def helper(**options: Any) -> Decorator:
    """For what only compiled code calls: leaving out the wrappers halves the compile time."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(error_model="numpy", **options)


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(__version__.encode() + sources).hexdigest()[:8]
