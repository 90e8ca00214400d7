import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from gaugewise.cli import main

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real records, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("../shared is absent, so the tests on its real records are skipped")
    return SHARED


@pytest.fixture(scope="session")
def run():
    """Run the command line; the exit code must be `code`, and a traceback is never allowed."""

    def invoke(*arguments, code=0):
        result = CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def read_report():
    """Open a report in Chromium and return its text, once it has drawn cleanly and offline."""
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH, so reports are not opened in a browser")
    from playwright.sync_api import sync_playwright

    def read(path):
        problems = []
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium)
            page = browser.new_context(offline=True).new_page()
            page.on("pageerror", lambda error: problems.append(error))
            page.on("dialog", lambda dialog: (problems.append(dialog), dialog.dismiss()))
            page.on("console", lambda line: line.type == "error" and problems.append(line.text))
            page.on("request", lambda r: r.url.startswith("http") and problems.append(r.url))
            page.goto(Path(path).as_uri(), timeout=120_000)
            page.wait_for_function(
                "[...document.querySelectorAll('.chart')].every(c => c.querySelector('svg'))"
            )
            text = page.inner_text("body")
        assert problems == []
        return text

    return read
