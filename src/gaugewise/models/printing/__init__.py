"""A formula written out: for people, for Python and for a spreadsheet."""

from gaugewise.models.printing.excel import as_excel, input_cells
from gaugewise.models.printing.python import as_python
from gaugewise.models.printing.text import as_text

__all__ = ["as_excel", "as_python", "as_text", "input_cells"]
