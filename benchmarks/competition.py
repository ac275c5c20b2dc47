"""The competition's F1, from the commands that an entrant would run."""

from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.processes import run_genel
from genel.cli.evaluate import evaluate


def main(folder: Path, kb: Path = Path("kb")) -> None:
    """Link FOLDER/test.csv with the defaults, and score it against FOLDER/solution.csv."""
    with TemporaryDirectory() as scratch:
        submission = Path(scratch) / "submission.csv"
        print("predict:", run_genel("predict", folder / "test.csv", "--kb", kb, "--out", submission))
        evaluate(submission, folder / "solution.csv", kb)


if __name__ == "__main__":
    typer.run(main)
