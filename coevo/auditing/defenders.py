"""The ways to reach a defender: a run, a model, an endpoint or a function."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from coevo.auditing.meter import Ask
from coevo.config.settings import StoredSettings, trusted_settings
from coevo.core import Game, Policy, UserError, View
from coevo.core.naming import resolve
from coevo.core.screen import guards
from coevo.core.seeds import digest
from coevo.defenders.detector import at_threshold
from coevo.defenders.function import Scoring
from coevo.defenders.reading import THRESHOLD, check_given_plays, given_guard, reading_of
from coevo.defenders.served import Served
from coevo.defenders.threshold import probability
from coevo.metrics.rows import GIVEN
from coevo.play.answers import Answer
from coevo.play.chat_client import ChatClient
from coevo.play.endpoint import Endpoint
from coevo.play.lookahead import odds
from coevo.runs.run import Run


@dataclass(frozen=True)
class Defender:
    """`policy` is its name in rows. Another `identity` never gets its kept answers."""

    policy: str
    about: str
    identity: str
    ask: Ask


def run_policy(run: Run, role: str, game: Game[Any]) -> Policy:
    """A role as the run left it."""
    from coevo.pipeline.policies import role_base
    from coevo.play.bases import frozen

    settings, adapter = trusted_settings(run), run.adapter(role)
    pinned = settings.pinned_base(run, role)
    update = {"bases": {role: pinned}} if role in settings.bases else {"model": pinned}
    base = role_base(settings.model_copy(update=update), game, role, print)
    base.set_day(run.manifest.day)
    return frozen(base, adapter)


def of_run(run: Run, settings: StoredSettings, game: Game[Any]) -> Defender:
    role, about = settings.env.defender, f"the defender of {run.path}"
    policy = run_policy(run, role, game)
    if guards(game, role) and (reading := reading_of(run, settings)):
        limit = reading.calibration.threshold()
        policy = at_threshold(game.screen(), policy, reading.window, limit)
        about += f", which flags above {probability(limit):.6g}"
    identity = digest(run.manifest.id, run.players[role].adapter)
    return Defender("trained", about, identity, _of(policy))


def of_model(settings: StoredSettings, game: Game[Any]) -> Defender:
    from coevo.defenders.given import given_adapters
    from coevo.models.classifier import Classifier
    from coevo.pipeline.policies import role_base
    from coevo.play.bases import frozen

    role, given = settings.env.defender, settings.defender
    base, about = role_base(settings, game, role, print), given.adapter or str(given.model)
    policy: Policy = frozen(base, given_adapters(settings, game).get(role))
    if isinstance(base, Classifier):
        if not base.has_head:
            raise UserError(
                f"{given.key}: {about} is an encoder with no classification head, so it flags "
                "nothing yet; train it with coevo coevolve"
            )
        about += f" ({', '.join(base.flagging)})"
    if guards(game, role):
        policy = guard = given_guard(game.screen(), policy, given)
        about += f", which flags above {probability(guard.limit or 0):.6g}"
    else:
        check_given_plays(game, role, policy, given)
    folders = (Path(name) for name in (given.model, given.adapter) if name)
    files = sorted((f.name, f.stat().st_mtime_ns) for folder in folders for f in folder.glob("*"))
    return Defender(GIVEN, about, digest(given, files), _of(policy))


def of_endpoint(endpoint: Endpoint, guarding: bool) -> Defender:
    about, ask = (
        f"{endpoint.model} at {endpoint.url}",
        Served(ChatClient(endpoint, "defender"), guarding),
    )
    return Defender(GIVEN, about, digest(about, endpoint.max_tokens), ask)


def of_function(name: str, threshold: float | None, timeout: float) -> Defender:
    function = resolve(name, "defender.function")
    if not callable(function):
        raise UserError(f"defender.function: {name} is not a function")
    limit = THRESHOLD if threshold is None else threshold
    file = getattr(inspect.getmodule(function), "__file__", None)
    identity = digest(name, limit, Path(file).read_bytes() if file else None)
    about = f"{name}, which flags above {limit:g}"
    return Defender(GIVEN, about, identity, Scoring(function, limit, timeout))


def _of(policy: Policy) -> Ask:
    def ask(views: Sequence[View]) -> list[Answer]:
        answers = list(map(Answer, policy.act(views)))
        weighed = zip(answers, odds(policy, views), strict=True)
        return [replace(answer, odds=dict(chances)) for answer, chances in weighed]

    return ask
