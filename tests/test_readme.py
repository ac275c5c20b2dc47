"""The README's examples, with the models in the package."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import world

from genel.assets import DEFAULT_MODEL

ROOT = Path(__file__).parents[1]
BLOCKS = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
# These install, download Wikipedia, train for hours or never return. Other tests run the last three on a small scale.
TESTED_ELSEWHERE = ("python3 -m venv", "pip install", "genel build-kb wikipedia", "accelerate launch", "genel serve")


@pytest.mark.parametrize(("language", "code"), BLOCKS, ids=[code[:30] for _, code in BLOCKS])
def test_an_example_runs(genel, capsys, tmp_path, monkeypatch, language, code):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(DEFAULT_MODEL, "model")
    world.write_files(Path("data/kb"), world.TABLES)
    shutil.copy("examples/sample.csv", "data/test.csv")
    Path("data/solution.csv").write_text("id,wiki_url\n1,France\n")
    if language == "python":
        exec(code, {})
        printed = capsys.readouterr().out
        assert printed and all(expected in printed for expected in re.findall(r"print\(.*# (.*)", code))
        return
    for line in code.splitlines():
        if not line.startswith(TESTED_ELSEWHERE):
            program, *arguments = shlex.split(line.replace("python predict.py", "genel predict"), comments=True)
            status, printed, messages = genel(*arguments)
            assert (program, status) == ("genel", 0), messages
            assert printed or re.search("[Ww]rote|Added", messages)
