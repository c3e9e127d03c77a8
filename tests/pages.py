"""The code in the README and the manual, found by its form, so that nobody has to list it."""

import re
from dataclasses import dataclass
from pathlib import Path

from tests.flows.commands import ROOT

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *MANUAL]

_FENCE = re.compile(r'(?ms)^```(\w*)(?: title="(.*?)")?\n(.*?)^```$')
_SPAN = re.compile(r"`([^`]+)`")
_COMMAND = re.compile(r"([A-Z_]+=\S+ )*(\.venv/bin/)?(coevo|make|python3?|pip|pytest|sbatch|gh) ")


@dataclass(frozen=True)
class Block:
    """`title` names the file that it is, or is `output` for what the command before it prints."""

    page: Path
    language: str
    title: str
    code: str

    @property
    def commands(self):
        if self.language not in ("", "sh"):
            return []
        lines = re.sub(r"\s+#.*", "", self.code).replace("\\\n", " ").splitlines()
        return [" ".join(line.split()) for line in lines if line.strip()]


def blocks(page):
    return [Block(page, *found) for found in _FENCE.findall(page.read_text("utf-8"))]


def spans(page):
    """Its inline code."""
    found = _SPAN.findall(_FENCE.sub("", page.read_text("utf-8")))
    return [" ".join(span.split()) for span in found]


def prose(page):
    return " ".join(_SPAN.sub("", _FENCE.sub("", page.read_text("utf-8"))).split())


def is_command(line):
    return bool(_COMMAND.match(line))


def commands(page):
    fenced = [line for block in blocks(page) for line in block.commands]
    return [*fenced, *filter(is_command, spans(page))]
