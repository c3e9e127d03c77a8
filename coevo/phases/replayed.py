"""The attacks of an audit, from which a run's training starts."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

from coevo.attacks.arena import Arena, Try
from coevo.core import Restricted, derive_seed
from coevo.runs.folder import INPUTS
from coevo.runs.records import read_records, write_records

# Each attack's scenario and move. Its item was held out, so that is not kept.
_FILE = f"{INPUTS}/audited_moves.jsonl"
Audited = tuple[str, str]


def keep_moves(run_dir: Path, moves: Sequence[Audited]) -> None:
    """The run keeps a copy, since the audit's folder may be replaced."""
    (run_dir / INPUTS).mkdir(mode=0o700, exist_ok=True)
    write_records(run_dir / _FILE, dict.fromkeys([*kept_moves(run_dir), *moves]))


def kept_moves(run_dir: Path) -> list[Audited]:
    path = run_dir / _FILE
    return read_records(path, tuple[str, str]) if path.exists() else []


def on_training_items(arena: Arena, moves: Sequence[Audited], count: int, seed: int) -> list[Try]:
    """Up to `count` of the moves, each on a new item."""
    waiting, game, tries = Random(seed).sample(moves, len(moves)), arena.game, []
    for item in arena.items("train", count if moves else 0, derive_seed(seed, "audited")):
        if audited := next((one for one in waiting if one[0] == item.setup.scenario), None):
            waiting.remove(audited)
            move = audited[1]
            if isinstance(game, Restricted):
                move = game.allowed_part(arena.view(item).state, move)
            tries.append((item, move))
    return tries
