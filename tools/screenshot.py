"""Photograph a report: python tools/screenshot.py report.html out.png|out.pdf [TOP HEIGHT]"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

WIDTH = 1100

report, picture, *window = sys.argv[1:]
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": 800})
    page.on("pageerror", lambda error: print("script error:", error))
    page.goto(Path(report).resolve().as_uri(), timeout=120_000)
    page.wait_for_timeout(500)
    if picture.endswith(".pdf"):
        page.pdf(path=picture, format="A4")
    elif window:
        clip = {"x": 0, "y": int(window[0]), "width": WIDTH, "height": int(window[1])}
        page.screenshot(path=picture, full_page=True, clip=clip)
    else:
        page.screenshot(path=picture, full_page=True)
    print("page height:", page.evaluate("document.body.scrollHeight"))
