"""A folder for each site, and the receipt in it that says what was fitted there."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gaugewise.files import write_files

RECEIPT = "site.json"
_PLAIN = re.compile(r"\w([\w .-]{0,48}[\w-])?")
# The overview's own files, and the names Windows keeps for devices.
_RESERVED = re.compile(
    r"report\.html|run\.json|sites\.csv|model\.gaugewise|(con|prn|aux|nul|com\d|lpt\d) *(\..*)?"
)


def folder_names(sites: Sequence[str], out: Path) -> dict[str, str]:
    """Each site's own name where every disk can hold it, else a plain form of it and a hash.

    Names that differ only in case or in how accents are encoded are one folder on Windows and
    macOS, so they get a hash too, as does a name whose folder an earlier run gave to another site.
    """
    spellings = Counter(_on_disk(site) for site in sites)
    owners = {
        _on_disk(path.parent.name): _receipt(path.parent).get("site")
        for path in out.glob(f"*/{RECEIPT}")
    }

    def keeps_name(site: str) -> bool:
        key = _on_disk(site)
        if not _PLAIN.fullmatch(site) or _RESERVED.fullmatch(key):
            return False
        return spellings[key] == 1 if owners.get(key) is None else owners[key] == site

    return {site: site if keeps_name(site) else _hashed(site) for site in sites}


def _on_disk(name: str) -> str:
    return unicodedata.normalize("NFKC", name).upper().casefold()


def _hashed(site: str) -> str:
    # No plain name has a tilde, so these cannot meet one.
    stem = re.sub(r"\W+", "-", site).strip("-")[:40] or "site"
    return f"{stem}~{_digest(site.encode('utf-8', 'backslashreplace'))[:12]}"


def save_site(
    folder: Path, files: Mapping[str, bytes], receipt: dict[str, Any], *, inputs: Sequence[str]
) -> None:
    """Write a site's files together with their receipt, all or none."""
    receipt = receipt | {"files": {name: _digest(content) for name, content in files.items()}}
    write_files(folder, {**files, RECEIPT: json.dumps(receipt, indent=2).encode()}, keep=inputs)


def finished(folder: Path, fingerprint: str) -> dict[str, Any] | None:
    """The folder's receipt, if it is for this very work and its files are still as written."""
    receipt = _receipt(folder)
    if receipt.get("fingerprint") != fingerprint:
        return None
    try:
        intact = all(
            _digest((folder / Path(name).name).read_bytes()) == digest
            for name, digest in receipt["files"].items()
        )
        return (
            {"headline": receipt["headline"], "figures": {**receipt["figures"]}} if intact else None
        )
    except (OSError, KeyError, TypeError, AttributeError):
        return None


def _receipt(folder: Path) -> dict[str, Any]:
    """A receipt that is absent or damaged is empty: the site is simply fitted again."""
    try:
        return {**json.loads((folder / RECEIPT).read_bytes())}
    except (OSError, ValueError, TypeError):
        return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
