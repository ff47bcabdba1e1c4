"""The transcripts and the Python examples in the manual are what the product does."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

PAGES = [Path(__file__).parents[2] / "docs" / name for name in ("command-line.md", "ci-and-batches.md")]


def blocks(language):
    return [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)]


@pytest.mark.parametrize("run", [run for block in blocks("console") for run in block.split("$ symcal ")[1:]])
def test_transcript(cli, run):
    command, _, shown = run.partition("\n")
    printed = cli(*shlex.split(command)).words
    for part in shown.split("...\n"):
        assert " ".join(part.split()) in printed


def test_python_examples(cli, tmp_path):
    examples = blocks("python")
    assert examples
    (script := tmp_path / "examples.py").write_text("\n".join(examples))
    runpy.run_path(str(script))


def test_the_sample_batch(cli, tmp_path):
    (tmp_path / "candidates.txt").write_text(blocks("text")[0])
    found = cli("batch", "candidates.txt", "--verdicts-only", "-j", "1")
    assert [result["verdicts"]["calibrated"]["holds"] for result in found.results] == [True, True, True, False]
