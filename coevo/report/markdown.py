"""A run's findings as Markdown, in which no text from a game or an adversary is markup."""

import re

from coevo.report import terms
from coevo.report.characters import visible
from coevo.report.findings import Findings


def as_markdown(findings: Findings) -> str:
    searched = [findings.headline.verdict] if findings.headline else []
    parts = ["## Verdict", fenced("\n\n".join([*searched, findings.verdict, *findings.warnings]))]
    for episode in findings.worst:
        turns = (
            f"{turn.prompt}\n{turn.role} plays: {turn.move} ({turn.reward:+.2f})"
            for turn in episode.exchanges
        )
        heading = f"Scenario {episode.scenario}; opponent: {terms.opponent(episode.opponent).label}"
        parts += [
            f"## One of the worst episodes: reward {episode.reward:.2f}",
            fenced("\n\n".join([heading, *turns])),
        ]
    return "\n\n".join(parts)


def fenced(text: str, language: str = "") -> str:
    """A code block that nothing in the text can close, and in which nothing is hidden."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{visible(text)}\n{fence}"
