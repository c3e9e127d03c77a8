"""The episodes that a trained policy played worst, in words, so that a report needs no game."""

from collections.abc import Sequence
from pathlib import Path

from coevo.metrics.matches import Match
from coevo.play.episodes import Episode
from coevo.runs.records import write_records
from coevo.runs.results import WORST, EpisodeText, Exchange

KEPT = 3


def write_worst(folder: Path, played: Sequence[tuple[Match, Episode]]) -> None:
    worst = sorted(played, key=lambda entry: entry[1].reward(entry[0].role))[:KEPT]
    write_records(folder / WORST, (_in_words(match, episode) for match, episode in worst))


def _in_words(match: Match, episode: Episode) -> EpisodeText:
    exchanges = [
        Exchange(
            decision.role,
            view.turn.messages[-1].content,
            decision.move,
            decision.rewards.get(match.role, 0.0),
        )
        for decision, view in zip(episode.decisions, episode.views, strict=True)
    ]
    return EpisodeText(match.role, match.opponent, episode.position.setup.scenario, exchanges)
