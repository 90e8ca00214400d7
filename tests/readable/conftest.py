import csv
import re
import shutil
import subprocess

import openpyxl
import pytest


@pytest.fixture(scope="session")
def spreadsheet(tmp_path_factory):
    """Have LibreOffice work out (formula, inputs) pairs, each filled down to a row of its own."""
    if not (soffice := shutil.which("soffice")):
        pytest.skip("LibreOffice is not on PATH, so Excel formulas are not evaluated")
    folder = tmp_path_factory.mktemp("spreadsheet")

    def work_out(cells):
        book = openpyxl.Workbook()
        for number, (formula, inputs) in enumerate(cells, 1):
            book.active.append(
                [*inputs, re.sub(r"\b([A-Z])2\b", rf"\g<1>{number}", formula.strip())]
            )
        book.save(folder / "book.xlsx")
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = [soffice, profile, "--headless", "--convert-to", "csv", "book.xlsx"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        rows = csv.reader((folder / "book.csv").read_text().splitlines())
        return [row[len(inputs)] for row, (_, inputs) in zip(rows, cells, strict=True)]

    return work_out
