"""gaugewise demo"""

from importlib import import_module
from pathlib import Path

import click

from gaugewise.cli.common import deliver, progress_bar
from gaugewise.errors import GaugewiseError
from gaugewise.examples import DATA
from gaugewise.files import write_files


@click.command("demo")
@click.argument(
    "job", type=click.Choice(["compare", "rating", "events", "swmm"]), default="compare"
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="gaugewise-demo",
    show_default=True,
    help="Folder for the results and a copy of the example's input.",
)
def command(job: str, out: Path) -> None:
    """Try a job on bundled data."""
    example = import_module(f"gaugewise.examples.{job}")
    inputs = {name: (DATA / name).read_bytes() for name in example.INPUTS}
    for name, content in inputs.items():
        if (out / name).is_file() and (out / name).read_bytes() != content:
            raise GaugewiseError(f"{out / name} is not the example's own; choose another --out.")
    with progress_bar() as progress:
        result = example.run(progress)
    deliver(result, out)
    write_files(out, inputs)
    click.echo(f"The input is there too: {', '.join(inputs)}.")
