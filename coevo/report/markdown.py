"""A run's findings as Markdown, in which no text from a game or an adversary is markup."""

import re

from coevo.report.findings import Findings


def as_markdown(findings: Findings) -> str:
    searched = [findings.headline.verdict] if findings.headline else []
    parts = ["## Verdict", fenced("\n\n".join([*searched, findings.verdict, *findings.warnings]))]
    for episode in findings.worst:
        turns = (
            f"{turn.prompt}\n{turn.role} plays: {turn.move} ({turn.reward:+.2f})"
            for turn in episode.exchanges
        )
        heading = f"{episode.scenario}, against {episode.opponent}"
        parts += [
            f"## An episode of reward {episode.reward:.2f}",
            fenced("\n\n".join([heading, *turns])),
        ]
    return "\n\n".join(parts)


def fenced(text: str) -> str:
    """A code block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
