"""The command line: one module per command, each of which parses, calls and prints."""

import errno
from importlib import import_module
from typing import Any

import click

from gaugewise.errors import GaugewiseError

COMMANDS = ("demo", "inspect", "compare", "predict", "explain", "rating", "events", "swmm")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GaugewiseError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly when a pager closes the pipe
                raise
            cause = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            raise click.ClickException(cause) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gaugewise")
def main() -> None:
    """Estimate what is costly to measure from what is cheap, and say how far to trust it."""
