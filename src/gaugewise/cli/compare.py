"""gaugewise compare"""

import ast
from pathlib import Path
from typing import Any

import click

from gaugewise.cli.common import cluster_option, jobs_option, out_option, seed_option
from gaugewise.cli.reading import Read, reading_options
from gaugewise.cli.sites import by_option, run_job


class NamesInHelp(click.Option):
    """Fills in the families and presets only when this command's help is shown."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        from gaugewise.comparison.lineup import model_names
        from gaugewise.comparison.presets import PRESETS

        names = {"models": ", ".join(model_names()), "presets": ", ".join(PRESETS)}
        self.help = (self.help or "").format(**names)
        return super().get_help_record(ctx)


def _settings(
    ctx: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, Any]:
    """`svr.C=16`; the same name twice gives values to search, and `8,8` is one tuple."""
    settings: dict[str, list[Any]] = {}
    for text in given:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise click.BadParameter(f"write FAMILY.SETTING=VALUE, as in svr.C=16, not '{text}'.")
        spelt = value.title() if value.casefold() in ("true", "false", "none") else value
        try:
            parsed = ast.literal_eval(spelt)
        except (ValueError, SyntaxError):
            parsed = value
        settings.setdefault(name, []).append(parsed)
    return settings


@click.command("compare")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--target", required=True, metavar="COL", help="The column to estimate.")
@click.option(
    "--inputs",
    multiple=True,
    metavar="A,B,...",
    help="Columns to estimate it from; stage_m@1 is stage one step earlier. Repeat to compare "
    "sets. Default: the measured columns.",
)
@click.option(
    "--models",
    cls=NamesInHelp,
    metavar="NAME,...",
    help="The models that may win, from {models}. Default: all.",
)
@click.option("--from", "start", metavar="DATE", help="Use no rows before this.")
@click.option("--to", "end", metavar="DATE", help="Use no rows after this.")
@click.option("--test-from", metavar="DATE", help="Hold out the rows from this time on.")
@click.option("--test-share", type=float, help="Hold out this share of the rows. Default: 0.25.")
@click.option("--folds", type=int, help="Score by nested cross-validation on this many folds.")
@click.option("--repeats", type=int, help="Repeat the cross-validation this many times.")
@click.option(
    "--independent/--ordered",
    default=None,
    help="Whether rows may be shuffled. Default: only events and tables with no time order.",
)
@click.option(
    "--effort",
    type=click.Choice(["quick", "standard", "thorough"], case_sensitive=False),
    default="standard",
    show_default=True,
    help="How widely to search each family's settings.",
)
@click.option("--preset", cls=NamesInHelp, metavar="NAME", help="A paper's method: {presets}.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    callback=_settings,
    metavar="svr.C=16",
    help="Fix a setting. Give one twice to search both values.",
)
@click.option(
    "--log",
    metavar="A,B,...",
    help="Columns to take logarithms of, or none, inputs, target or both. Default: auto, chosen "
    "on training rows.",
)
@click.option(
    "--with",
    "sensor_file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Take the inputs from this sensor record, paired with FILE's samples by time.",
)
@click.option("--tolerance", metavar="30min", help="How far apart paired times may be.")
@click.option("--resample", metavar="1D", help="Aggregate to this time step first.")
@by_option
@seed_option
@jobs_option
@cluster_option
@out_option
@reading_options
def command(
    file: Path, inputs: tuple[str, ...], sensor_file: Path | None, read: Read, **options: Any
) -> None:
    """Rank models of one column, and keep the best."""
    table, sensors = read(file), read(sensor_file) if sensor_file else None
    from gaugewise.comparison import compare

    run_job(compare, table, inputs=[[text] for text in inputs] or None, sensors=sensors, **options)
