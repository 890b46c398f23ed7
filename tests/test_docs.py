"""Runs the manual's examples: `$ ` lines of console blocks, and python blocks, page by page.

A command must exit with 0, or as its closing comment says, and print each line shown under it.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def comparable(line):
    """Without what differs from run to run: times, and the padding that follows from them."""
    return " ".join(re.sub(r"\b[\d.,]+ ?(ms|s|min|h|MB)\b", "TIME", line).split())


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(?:console|python)")], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "models", tmp_path / "models")
    options = {
        "cwd": tmp_path,
        "capture_output": True,
        "text": True,
        "env": os.environ | {"PYTHON": sys.executable},
    }
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            done = subprocess.run(
                ["bash", "-c", f'cpmagic() {{ "$PYTHON" -m cpmagic "$@"; }}\n{command}'], **options
            )
            stated = re.search(r"# exits with (\d+)$", command)
            assert done.returncode == (int(stated[1]) if stated else 0), (command, done.stderr)
            printed = set(map(comparable, (done.stdout + done.stderr).splitlines()))
            missing = [line for line in shown.splitlines() if comparable(line) not in {*printed, "...", ""}]
            assert not missing, (command, done.stdout, done.stderr)
    done = subprocess.run([sys.executable, "-c", "\n".join(blocks(page, "python"))], **options)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
