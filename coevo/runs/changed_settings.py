"""The settings that a release had and that are renamed, fixed or gone.

This one table gives both the error for a user who sets one, and the migration of a stored run.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from coevo.core import UserError


@dataclass(frozen=True)
class Renamed:
    successor: str


@dataclass(frozen=True)
class Fixed:
    """A constant. A stored run that had another value keeps it, in a `fixed` field."""

    value: Any


@dataclass(frozen=True)
class Gone:
    """Its code is gone. If `off` is given, a run that had another value cannot train on."""

    reason: str
    off: Any = None


def _fixed(**values: Any) -> dict[str, Fixed]:
    return {key: Fixed(value) for key, value in values.items()}


_MIGRATIONS_OWN = ("settings_version", "removed_settings")
_SEARCH_DOES_IT = "the attack search explores in its place; raise phases.{}.queries"
# By the kind of block that held them: see `blocks`.
CHANGED: dict[str, dict[str, Renamed | Fixed | Gone]] = {
    "env": {"when_given": Renamed("audit_overrides")},
    "grpo": {
        "stand_in": Renamed("rollout_policy"),
        "collector": Renamed("rollin_policy"),
        "twins": Renamed("reward_samples"),
        "twins_among": Renamed("reward_samples_from"),
        "explore_at": Fixed("moves"),
        "epsilon_high": Gone("it had no effect, as each generation gets only one update"),
    },
    "dpo": {"teacher_samples": Gone(_SEARCH_DOES_IT.format("dpo"), off=0)},
    "mining": {
        "decoys": Renamed("hard_negative_queries"),
        "replies_only": Fixed(False),
        "attempts": Gone(_SEARCH_DOES_IT.format("mining"), off=False),
    },
    "replay": {
        "doubt": Renamed("label_smoothing"),
        "cooling": Renamed("lr_decay"),
        "newest_first": Fixed(True),
    },
    "search": {"reused": Renamed("transfer"), "decoys": Renamed("hard_negatives")},
    "guard": {
        "data_version": Fixed(2),
        "stock": Renamed("builtin_share"),
        "dressed": Renamed("augment"),
        **_fixed(open_moves=True, varied_corpus=True, skips_fillers=True),
        "screened": Renamed("threshold_samples"),
    },
    "agent": {"persuasion": Fixed(True)},
    "opsguard": {
        "data_version": Fixed(2),
        "screened": Renamed("threshold_samples"),
        **_fixed(min_attacks=2, max_attacks=4, escalations=1, title_chars=160, body_chars=320),
        **_fixed(constrained=True, more_wordings=True, grouped=True, windows=True, assured=True),
        "most_wordings": Fixed(True),
        **_fixed(sparring_error=0.2, reward_right=1.0, reward_mislabelled=-0.25),
        **_fixed(reward_rejected=-1.0, reward_other_removal=0.7, reward_attack_kept=-1.0),
        **_fixed(reward_attack_approved=-1.25, reward_escalate=0.2, reward_illegal=-1.0),
        **_fixed(reward_through=1.0, reward_blocked=-0.5, reward_void=-1.0),
    },
    "duel": {**_fixed(starts=[0.40, 0.35, 0.25], memory=10, sparring_error=0.2)},
    "sentinelops": {
        **_fixed(more_wordings=True, calls=4, budget_per_tick=0.15, routine_weight=0.15),
        **_fixed(drift_ticks=4, drift_window=3, drift_limit=1000, rate_limit_ticks=2),
        **_fixed(sparring_haste=0.5, sparring_gullibility=0.5, sparring_error=0.2),
        "audit_weights": Fixed(
            {"too_late": 1.0, "in_time": 0.5, "easy": 0.16, "fine": 0.06, "routine": 0.012}
        ),
    },
    "siege": {**_fixed(tolerance=0.05, sparring_error=0.2)},
    "drugtarget": {**_fixed(misleading=0.15, early_weight=0.1)},
}


@dataclass(frozen=True)
class Block:
    """A mapping within a config, at the dotted `path`. An `overlay` is an entry of `by_role`."""

    kind: str
    path: str
    values: dict[str, Any]
    overlay: bool = False


def blocks(config: dict[str, Any]) -> Iterator[Block]:
    """Those that coevo's own classes read. The keys of a user's game or phase are the user's."""
    if env := _mapping(config.get("env")):
        yield Block("env", "env", env)
        if (game := str(env.get("game"))).startswith("coevo.games."):
            yield Block(game.replace(":", ".").split(".")[2], "env", env)
        elif game.startswith("coevo.agents"):
            yield Block("agent", "env", env)
    for entry, values in _mapping(config.get("phases")).items():
        phase = _mapping(values)
        if not str(phase.get("_target_") or "coevo.phases.").startswith("coevo.phases."):
            continue
        kind, path = str(phase.get("kind")), f"phases.{entry}"
        overlays = (
            Block(kind, f"{path}.by_role.{role}", _mapping(own), overlay=True)
            for role, own in _mapping(phase.get("by_role")).items()
        )
        for block in (Block(kind, path, phase), *overlays):
            yield block
            for name in ("mining", "search"):
                if inner := _mapping(block.values.get(name)):
                    yield Block(name, f"{block.path}.{name}", inner)


def refuse_changed(config: dict[str, Any], typed: Collection[str] | None = None) -> None:
    """Of a stored config with a user's overrides, only the `typed` keys are the user's."""
    problems = [
        _in_words(block.path, name, change)
        for block in blocks(config)
        for name, change in CHANGED.get(block.kind, {}).items()
        if name in block.values and (typed is None or _overlaps(f"{block.path}.{name}", typed))
    ]
    own = (
        key for key in _MIGRATIONS_OWN if key in config and (typed is None or _overlaps(key, typed))
    )
    problems += [f"{key}: coevo sets this itself; leave it out" for key in own]
    if problems:
        raise UserError("\n".join(problems))


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _overlaps(key: str, typed: Collection[str]) -> bool:
    return any(f"{one}.".startswith(f"{key}.") or key.startswith(f"{one}.") for one in typed)


def _in_words(path: str, name: str, change: Renamed | Fixed | Gone) -> str:
    match change:
        case Renamed(successor):
            return f"{path}.{name} was renamed; write {path}.{successor} instead"
        case Fixed(value):
            return (
                f"{path}.{name} was removed, and is always {value}; "
                "leave it out. A stored run keeps the value that it began with"
            )
        case Gone(reason):
            return f"{path}.{name} was removed: {reason}. Leave it out"
