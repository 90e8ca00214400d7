"""The saved-model format: a zip of one JSON file and plain arrays. Opening one runs none of it."""

import dataclasses
import hashlib
import io
import json
import math
import zipfile
import zlib
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaugewise.errors import GaugewiseError
from gaugewise.files import write_files
from gaugewise.fitted import Model
from gaugewise.models import families
from gaugewise.storable import STORABLE

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 256 * 2**20
MODEL_FILE = "model.gaugewise"
MANIFEST = "model.json"
MODEL_MODULES = ("gaugewise.fitted.regression", "gaugewise.rating")


class UnsavableError(GaugewiseError):
    """The model holds something that only pickle could save."""


def save_model(model: Model, path: str | Path) -> None:
    write_files(Path(path).parent, {Path(path).name: model_bytes(model)})


def model_bytes(model: Model) -> bytes:
    arrays: dict[str, bytes] = {}
    encoded = _encode(model, arrays)
    manifest = {
        "format": "gaugewise",
        "format_version": FORMAT_VERSION,
        "written_by": version("gaugewise"),
        "sha256": _checksum(encoded, arrays),
        "model": encoded,
    }
    members = {MANIFEST: json.dumps(manifest, indent=1, allow_nan=False).encode(), **arrays}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo carries a fixed date, so equal models make equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def load_model(path: str | Path) -> Model:
    """Open a `model.gaugewise`, or the one in a folder, written by this or any earlier release."""
    if Path(path).is_dir():
        path = Path(path, MODEL_FILE)
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, path)
    except GaugewiseError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise GaugewiseError(f"{path}: {error.strerror}; name a model.gaugewise file.") from None
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
        *(LookupError, TypeError, ValueError, AttributeError, MemoryError),
    ) as error:
        raise GaugewiseError(
            f"{path} is damaged or is not a gaugewise model; copy it again or rerun the fit."
        ) from error


def _read(archive: zipfile.ZipFile, path: str | Path) -> Model:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise GaugewiseError(
            f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB for a model."
        )
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format_version"] > FORMAT_VERSION:
        raise GaugewiseError(
            f"{path} is in model format {manifest['format_version']}, newer than this release "
            f"reads ({FORMAT_VERSION}); upgrade gaugewise."
        )
    arrays = {name: archive.read(name) for name in archive.namelist() if name.endswith(".npy")}
    if manifest["sha256"] != _checksum(manifest["model"], arrays):
        raise ValueError("the checksum does not match")
    families()
    for module in MODEL_MODULES:
        import_module(module)
    model = _decode(manifest["model"], arrays)
    if not isinstance(model, Model):
        raise TypeError("the file holds no model")
    return model


def _checksum(encoded: Any, arrays: dict[str, bytes]) -> str:
    digest = hashlib.sha256(json.dumps(encoded).encode())
    for name in sorted(arrays):
        digest.update(arrays[name])
    return digest.hexdigest()


def _is_learned(attribute: str) -> bool:
    return attribute.endswith("_") and not attribute.startswith("_")


def _encode(value: Any, arrays: dict[str, bytes]) -> Any:
    """JSON for `value`. Every JSON object made here has a `type`, so users' keys cannot be one."""

    def each(mapping: dict[str, Any]) -> dict[str, Any]:
        return {key: _encode(item, arrays) for key, item in mapping.items()}

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "value": repr(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"type": "tuple", "value": _encode(list(value), arrays)}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"type": "dict", "value": each(value)}
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return {"type": type(value).__name__.lower(), "value": value.isoformat()}
    if isinstance(value, pd.DataFrame):
        return {"type": "table", "value": each(value.to_dict("list"))}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        buffer, name = io.BytesIO(), f"arrays/{len(arrays)}.npy"
        np.save(buffer, value, allow_pickle=False)
        arrays[name] = buffer.getvalue()
        return {"type": "array", "value": name}
    kind = next((name for name, cls in STORABLE.items() if cls is type(value)), None)
    if kind is None:
        raise UnsavableError(f"A {type(value).__name__} cannot be saved without pickle.")
    if dataclasses.is_dataclass(value):
        fields = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
        return {"type": kind, "fields": each(fields)}
    learned = {name: item for name, item in vars(value).items() if _is_learned(name)}
    return {"type": kind, "fields": each(value.get_params(deep=False)), "learned": each(learned)}


def _decode(node: Any, arrays: dict[str, bytes]) -> Any:
    def each(mapping: dict[str, Any]) -> dict[str, Any]:
        return {key: _decode(item, arrays) for key, item in mapping.items()}

    if isinstance(node, list):
        return [_decode(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    match node["type"]:
        case "float":
            return float(node["value"])
        case "tuple":
            return tuple(_decode(node["value"], arrays))
        case "dict":
            return each(node["value"])
        case "timestamp":
            return pd.Timestamp(node["value"])
        case "timedelta":
            return pd.Timedelta(node["value"])
        case "table":
            return pd.DataFrame(each(node["value"]))
        case "array":
            return np.load(io.BytesIO(arrays[node["value"]]), allow_pickle=False)
    built = STORABLE[node["type"]](**each(node["fields"]))
    learned = each(node.get("learned", {}))
    vars(built).update({name: item for name, item in learned.items() if _is_learned(name)})
    return built
