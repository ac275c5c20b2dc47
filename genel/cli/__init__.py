"""The `genel` command. Slow imports are lazy, so that `--help` is quick."""

import sys

import typer

from genel.cli.build_kb import build_kb
from genel.cli.compare import compare
from genel.cli.evaluate import evaluate
from genel.cli.kb import kb
from genel.cli.link import link
from genel.cli.predict import predict
from genel.cli.same_sense import same_sense
from genel.cli.serve import serve
from genel.cli.tag import tag
from genel.cli.train import train
from genel.errors import GenelError

app = typer.Typer(
    help="Link mentions in text to Wikipedia.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (link, predict, evaluate, compare, build_kb, kb, train, tag, same_sense, serve):
    app.command()(command)


def main(*command: str) -> None:
    """Run `command` with the process's arguments. Bad input gets one line and exit status 2."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app([*command, *sys.argv[1:]], prog_name="genel")
    except (GenelError, OSError) as error:
        print("genel:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(2)
