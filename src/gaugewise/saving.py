"""Write any job's result into its output folder."""

import json
import platform
from importlib.metadata import version
from pathlib import Path

from gaugewise.errors import GaugewiseError
from gaugewise.files import write_files
from gaugewise.report import report_html
from gaugewise.results import Result
from gaugewise.store import MODEL_FILE, UnsavableError, model_bytes
from gaugewise.tables import csv_bytes

RUN_FILE = "run.json"
NUMERICAL_PACKAGES = ("gaugewise", "numpy", "pandas", "scipy", "scikit-learn", "numba")


def save_result(result: Result, directory: str | Path) -> list[Path]:
    directory = Path(directory)
    contents = result_files(result)
    if (
        result.model is not None
        and MODEL_FILE not in contents
        and (directory / MODEL_FILE).exists()
    ):
        raise GaugewiseError(
            f"This model cannot be saved, and the older {directory / MODEL_FILE} would be taken "
            "for it; save to another folder."
        )
    write_files(directory, contents, keep=result.sources)
    return [directory / name for name in contents]


def result_files(result: Result) -> dict[str, bytes]:
    """Every file of a result, by name."""
    contents = {"report.html": report_html(result).encode()}
    contents |= {name: csv_bytes(table) for name, table in result.tables().items()}
    contents |= result.attachments()
    notes = list(result.notes)
    if result.model is not None:
        try:
            contents[MODEL_FILE] = model_bytes(result.model)
        except UnsavableError as error:
            notes.append(str(error))
    record = {
        "job": result.job,
        "headline": result.headline(),
        "settings": result.settings,
        "inputs": [{"path": path, "sha256": digest} for path, digest in result.sources.items()],
        "versions": {"python": platform.python_version()}
        | {package: version(package) for package in NUMERICAL_PACKAGES},
        "files": list(contents),
        "notes": notes,
    }
    contents[RUN_FILE] = json.dumps(record, indent=2, default=str, ensure_ascii=False).encode()
    return contents
