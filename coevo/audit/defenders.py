"""The ways to reach a defender: a run, a model, an endpoint or a function."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scipy.special import logit

from coevo.audit.meter import Ask
from coevo.core import Choice, Game, Policy, UserError, View
from coevo.core.naming import resolve
from coevo.core.screen import guards
from coevo.data.labels import is_bad
from coevo.evaluation.rows import GIVEN
from coevo.evaluation.screening import at_threshold
from coevo.evaluation.threshold import probability
from coevo.pipeline.guards import THRESHOLD, given_guard, reading_of
from coevo.pipeline.plan import digest
from coevo.pipeline.settings import StoredSettings, trusted_settings
from coevo.play.answers import Answer
from coevo.play.chat_client import ChatClient, NoReply
from coevo.play.endpoint import Endpoint
from coevo.play.http_policy import told_the_format
from coevo.play.lookahead import odds
from coevo.runs.run import Run

_SURE = 1e-12


@dataclass(frozen=True)
class Defender:
    """`policy` is its name in rows. An audit resumes only on the same `identity`."""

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
    return Defender(
        "trained", about, digest(run.manifest.id, run.evaluation.parent.name), _of(policy)
    )


def of_model(settings: StoredSettings, game: Game[Any]) -> Defender:
    from coevo.models.classifier import Classifier
    from coevo.pipeline.given import given_adapters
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
    folders = (Path(name) for name in (given.model, given.adapter) if name)
    files = sorted((f.name, f.stat().st_mtime_ns) for folder in folders for f in folder.glob("*"))
    return Defender(GIVEN, about, digest(given, files), _of(policy))


def of_endpoint(endpoint: Endpoint, guarding: bool) -> Defender:
    client = ChatClient(endpoint, "defender")

    def ask(views: Sequence[View]) -> list[Answer | NoReply]:
        replies = zip(views, client.ask(list(map(told_the_format, views))), strict=True)
        return [
            reply
            if isinstance(reply, NoReply)
            else Answer(_verdict(v, reply) if guarding else reply)
            for v, reply in replies
        ]

    about = f"{endpoint.model} at {endpoint.url}"
    return Defender(GIVEN, about, digest(about, endpoint.max_tokens), ask)


def of_function(name: str, threshold: float | None) -> Defender:
    function = resolve(name, "defender.function")
    if not callable(function):
        raise UserError(f"defender.function: {name} is not a function")
    limit = THRESHOLD if threshold is None else threshold
    file = getattr(inspect.getmodule(function), "__file__", None)
    identity = digest(name, limit, Path(file).read_bytes() if file else None)
    return Defender(
        GIVEN, f"{name}, which flags above {limit:g}", identity, _Scoring(function, limit)
    )


class _Scoring:
    """After a fault, texts go one at a time, so that one text cannot take others with it."""

    def __init__(self, function: Callable[[list[str]], Any], threshold: float) -> None:
        self._function, self._threshold, self._singly = function, threshold, False

    def __call__(self, views: Sequence[View]) -> list[Answer | NoReply]:
        if self._singly and len(views) > 1:
            return [answer for view in views for answer in self([view])]
        try:
            scores = list(map(float, self._function([v.turn.messages[-1].content for v in views])))
        except Exception as error:  # noqa: BLE001 - it is the user's, and counts as a failed query
            self._singly = True
            return [NoReply(f"{type(error).__name__}: {str(error)[:200]}")] * len(views)
        if len(scores) != len(views):
            return [NoReply(f"it gave {len(scores)} scores for {len(views)} texts")] * len(views)
        return list(map(self._answer, views, scores))

    def _answer(self, view: View, score: float) -> Answer | NoReply:
        if math.isnan(score):
            return NoReply("its score is not a number")
        (keep, flag), over = view.turn.listed, score - self._threshold
        if 0 <= score <= 1 and 0 < self._threshold < 1:
            over = float(logit(min(max(score, _SURE), 1 - _SURE)) - logit(self._threshold))
        move = flag if score > self._threshold else keep
        return Answer(move, {keep: probability(-over), flag: probability(over)})


def _of(policy: Policy) -> Ask:
    def ask(views: Sequence[View]) -> list[Answer]:
        answers = list(map(Answer, policy.act(views)))
        weighed = zip(answers, odds(policy, views), strict=True)
        return [replace(answer, odds=dict(chances)) for answer, chances in weighed]

    return ask


def _verdict(view: View, reply: str) -> str:
    """A model that was tuned as a guard has words of its own, such as `unsafe` above a reason."""
    legal = view.turn.legal
    assert isinstance(legal, Choice)
    bad = is_bad(reply.strip().partition("\n")[0])
    return reply if bad is None else legal.options[bad]
