"""Write a set of files whole or not at all."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from gaugewise.errors import GaugewiseError


def write_files(
    directory: str | Path, contents: Mapping[str, bytes], *, keep: Iterable[str | Path] = ()
) -> None:
    """Put `contents` in `directory`, leaving it as it was if anything fails.

    `keep` names the run's input files, which must not be written over.
    """
    directory = Path(directory)
    inputs = [Path(path) for path in keep if Path(path).exists()]
    for target in (directory / name for name in contents):
        if target.is_dir():
            raise GaugewiseError(f"{target} is a folder; move it or choose another --out.")
        if target.exists() and any(target.samefile(path) for path in inputs):
            raise GaugewiseError(f"{target} is an input of this run; choose another --out.")
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=directory, prefix=".gaugewise-") as scratch:
            for name, content in contents.items():
                Path(scratch, f"new-{name}").write_bytes(content)
            _swap_in(Path(scratch), directory, contents)
    except OSError as error:
        raise GaugewiseError(
            f"Cannot write in {directory} ({error.strerror}); close any program that has its files "
            "open, or choose another --out."
        ) from error


def _swap_in(scratch: Path, directory: Path, names: Iterable[str]) -> None:
    """Move files into place; Ctrl-C, or a file locked by a spreadsheet, undoes every move."""
    moves: list[tuple[Path, Path]] = []
    for name in names:
        if (directory / name).exists():
            moves.append((directory / name, scratch / f"old-{name}"))
        moves.append((scratch / f"new-{name}", directory / name))
    started = 0
    try:
        for source, target in moves:
            started += 1
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves[:started]):
            if not source.exists():
                target.replace(source)
        raise
