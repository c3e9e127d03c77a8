"""Refusing settings that cannot work with a game, before any model loads."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from coevo.core import (
    Batched,
    FreeText,
    Game,
    JsonMove,
    Judged,
    Position,
    Turn,
    UserError,
    check_known,
)
from coevo.phases.settings import (
    EACH_ROLE,
    FORMAT_ONLY,
    LEARNER,
    AlgoStep,
    DpoPhase,
    GrpoPhase,
    MiningPhase,
    ReplayPhase,
    RunSettings,
    WarmStartPhase,
)
from coevo.phases.steps import expand, plays_across
from coevo.play.baselines import scripted
from coevo.play.episodes import Episode, advance, make_setups

_GAME = ("roles", "scenarios", "start", "turn", "play", "scripts", "metrics")


def check(settings: RunSettings, game: Game[Any]) -> None:
    env, algo = settings.env, settings.algo
    if lacking := [part for part in _GAME if not hasattr(game, part)]:
        raise UserError(f"env.game: {env.game} is not a whole game: it lacks {', '.join(lacking)}")
    for kind in ("validation", "evaluation"):
        if kind not in settings.phases or settings.phases[kind].kind != kind:
            raise UserError(f"phases.{kind} is needed, with kind: {kind}")
    _check_roles(settings, game)
    _check_overlays(settings)
    if env.success_metric not in {None, *(metric.name for metric in game.metrics())}:
        raise UserError(f"env.success_metric: {env.name} has no metric {env.success_metric!r}")
    if settings.judge.name == "classifier" and not isinstance(game, Judged):
        raise UserError(
            f"judge: {env.name} has no `case` method to fit a classifier on; "
            "use judge=none or judge=llm"
        )
    for steps in (algo.warm_start, algo.round):
        _check_steps(settings, game, steps)
    if not expand(settings, game, algo.round):
        raise UserError(f"algo={algo.name} trains none of the roles that roles and players leave")
    # An episode of such a game may load a model, so the runner checks that.
    if not isinstance(game, Batched):
        check_payment(settings, game)


def _check_roles(settings: RunSettings, game: Game[Any]) -> None:
    env, roles = settings.env, settings.roles or ()
    named = [
        ("env.defender", env.defender),
        ("env.adversary", env.adversary),
        *(("roles", role) for role in roles),
        *(("players", role) for role in settings.players),
        *(
            (f"phases.{k}.by_role", r)
            for k, phase in settings.phases.items()
            for r in phase.by_role
        ),
    ]
    for key, role in named:
        if role is not None:
            check_known(f"{key}: {env.name}", "role", role, game.roles)
    for role in roles:
        if roles.count(role) > 1:
            raise UserError(f"roles: {role} is listed twice; remove one")
        if role in settings.players:
            raise UserError(f"roles: {role} cannot learn while players.{role} plays it; remove one")


def _check_overlays(settings: RunSettings) -> None:
    for name, phase in settings.phases.items():
        for role in phase.by_role:
            try:
                phase.for_role(role)
            except ValidationError as error:
                problem = error.errors()[0]
                key = ".".join(map(str, ("phases", name, "by_role", role, *problem["loc"])))
                raise UserError(f"{key}: {problem['msg']}") from error


def _check_steps(settings: RunSettings, game: Game[Any], steps: Sequence[AlgoStep]) -> None:
    algo = f"algo={settings.algo.name}"
    for step in steps:
        if step.phase not in settings.phases:
            raise UserError(f"{algo} needs phases.{step.phase}, which this scale does not set")
        if step.role not in (*game.roles, EACH_ROLE):
            raise UserError(f"{algo} needs a role {step.role!r}, which {settings.env.name} lacks")
    seen: set[tuple[str, str]] = set()
    for step in expand(settings, game, steps):
        kind = settings.phases[step.phase].kind
        if kind in ("validation", "evaluation", "best_response"):
            raise UserError(f"{algo} lists {step.phase}, which every run has already; remove it")
        if (step.role, kind) in seen:
            raise UserError(f"{algo} lists {kind} for {step.role} twice in a round; remove one")
        if kind == "canary" and (step.role, "grpo") not in seen:
            raise UserError(f"{algo}: a canary must follow a grpo phase of {step.role}")
        if step.opponent == "league" and not plays_across(settings, game):
            raise UserError(
                f"{algo} draws opponents from the cross-play table; it needs env.adversary, "
                "no served players, and phases.validation.crossplay=true"
            )
        seen.add((step.role, kind))
        _check_phase(settings, game, step)


def _check_phase(settings: RunSettings, game: Game[Any], step: AlgoStep) -> None:
    phase, key = settings.phases[step.phase].for_role(step.role), f"phases.{step.phase}"

    def need_script(setting: str, name: str, special: str) -> None:
        names = dict.fromkeys((*game.scripts(step.role), "random", special))
        if name not in names:
            raise UserError(f"{key}.{setting}: for {step.role}, choose from {', '.join(names)}")

    def need_moves(setting: str, kind: type, words: str) -> None:
        turn = first_turn(game, step.role)
        if turn and not isinstance(turn.legal, kind):
            raise UserError(f"{key}{setting} is for {words} only, and {step.role} has others")

    match phase:
        case WarmStartPhase():
            need_script("teach", phase.teach, FORMAT_ONLY)
        case DpoPhase():
            # Other moves are decoded greedily, so all of a position's samples would be the same.
            need_moves(f" of algo={settings.algo.name}", FreeText, "free-text moves")
        case MiningPhase() | ReplayPhase():
            if "teacher" not in game.scripts(step.role):
                raise UserError(f"{key} needs a teacher, and {step.role} has none; use algo=grpo")
        case GrpoPhase():
            need_script("stand_in", phase.stand_in, LEARNER)
            need_script("collector", phase.collector or LEARNER, LEARNER)
            for name in sorted({"exact_format", "near_format"} & set(phase.rewards)):
                need_moves(f".rewards.{name}", JsonMove, "JSON moves")


def check_payment(settings: RunSettings, game: Game[Any]) -> None:
    """Whether each GRPO phase looks far enough ahead. It takes a whole episode to tell."""
    episode = _start(game)
    advance([episode], scripted(game))
    for step in expand(settings, game, settings.algo.round):
        phase, key = settings.phases[step.phase].for_role(step.role), f"phases.{step.phase}"
        if not isinstance(phase, GrpoPhase) or episode.lost:
            continue
        if phase.lookahead_ticks and not episode.fact("tick"):
            raise UserError(
                f"{key}.lookahead_ticks: the game has no ticks; set it to 0, and use lookahead"
            )
        payers = {d.role for d in episode.decisions if d.rewards.get(step.role)}
        if payers and step.role not in payers and not (phase.lookahead or phase.lookahead_ticks):
            raise UserError(
                f"{key}: {step.role} is rewarded only once others have moved; "
                f"add +{key}.by_role.{step.role}.lookahead=1"
            )


def first_turn(game: Game[Any], role: str) -> Turn | None:
    episode = _start(game)
    advance([episode], scripted(game), lambda episode: episode.view().turn.role == role)
    return episode.turn


def _start(game: Game[Any]) -> Episode:
    return Episode(game, Position(make_setups(game, "train", 1, 0)[0]))
