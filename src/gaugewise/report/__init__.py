"""Result -> figures -> one HTML file that works offline."""

from importlib import import_module

from plotly.graph_objects import Figure

from gaugewise.report.html import render_fragment, render_page
from gaugewise.report.page import Chart, Page, build_page
from gaugewise.results import Result


def page_of(result: Result) -> Page:
    # Each job's page registers itself when its module is imported; `gaugewise.rating` has
    # `gaugewise.report.rating`, and so on.
    import_module(f"{__name__}.{type(result).__module__.split('.')[1]}")
    return build_page(result)


def report_html(result: Result) -> str:
    return render_page(page_of(result), result)


def figures_of(result: Result) -> dict[str, Figure]:
    blocks = (block for section in page_of(result).sections for block in section.blocks)
    return {block.name: block.figure for block in blocks if isinstance(block, Chart)}


def notebook_html(result: Result) -> str:
    return render_fragment(result)
