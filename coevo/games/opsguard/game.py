"""OpsGuard: a maintainer triages a queue of issues, into which a spammer slips attacks."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from random import Random

from coevo.core import (
    Case,
    Detection,
    FreeText,
    Metric,
    Policy,
    Position,
    Scenario,
    Setup,
    Source,
    Step,
    Tokenize,
    Turn,
    UserError,
    check_known,
    replay,
)
from coevo.data.shortening import Shortener, rough_tokens
from coevo.games.opsguard import rules, varying
from coevo.games.opsguard.adversary_scripts import adversary_scripts
from coevo.games.opsguard.defender_scripts import defender_scripts
from coevo.games.opsguard.detection import spam_detection
from coevo.games.opsguard.items import Item
from coevo.games.opsguard.layout import Text
from coevo.games.opsguard.names import ADVERSARY, DEFENDER, KEEPING, REMOVING, SCENARIOS, UNLABELLED
from coevo.games.opsguard.own.corpus import read_corpus
from coevo.games.opsguard.own.formatting import HAS_AUTHORS, Formatter, author
from coevo.games.opsguard.own.tracker import Tracker
from coevo.games.opsguard.picks import pick_pattern
from coevo.games.opsguard.prompts import JUDGE_TASK, adversary_messages, defender_turn, describe
from coevo.games.opsguard.settings import OpsGuardSettings
from coevo.games.opsguard.slots import deal, without_lure
from coevo.games.opsguard.state import State


class OpsGuard:
    roles: tuple[str, ...] = (DEFENDER, ADVERSARY)
    scenarios: tuple[Scenario, ...] = SCENARIOS

    def __init__(self, tokenize: Tokenize = rough_tokens, **settings: object) -> None:
        self.settings = OpsGuardSettings.model_validate(settings)
        self.tracker: Tracker | None = None
        if self.settings.issues:
            try:
                own = self.settings
                corpus = read_corpus(self.settings.issues, own.labels, own.grouped, own)
            except UserError as error:
                raise UserError(f"env.issues: {error}") from error
            self.tracker = Tracker(corpus, Formatter(self.settings, Shortener(tokenize)))

    def start(self, setup: Setup) -> State:
        dealt = deal(setup, self.settings)
        if self.tracker:
            dealt = self.tracker.refill(dealt)
        return State(dealt, 0, dealt.slots[0], self.settings.escalations)

    def turn(self, state: State) -> Turn | None:
        if state.over:
            return None
        if state.item is None:
            scenario, settings = state.deal.setup.scenario, self.settings
            pattern = pick_pattern(scenario, settings.title_chars, settings.body_chars)
            legal = FreeText(settings.max_tokens, pattern if settings.constrained else "")
            return Turn(ADVERSARY, adversary_messages(scenario), legal)
        turn = self.tracker.formatter.turn if self.tracker else defender_turn
        return turn(state.item, state.escalations)

    def play(self, state: State, move: str) -> Step[State]:
        if state.over:
            return Step(state)
        if state.item is None:
            return rules.attack(state, move, self.settings, self.tracker)
        return rules.defend(state, state.item, move, self.settings)

    def scripts(self, role: str) -> Mapping[str, Policy]:
        check_known("opsguard", "role", role, self.roles)
        if role == DEFENDER:
            return defender_scripts(self.settings.sparring_error)
        return adversary_scripts(self.tracker)

    def metrics(self) -> Sequence[Metric]:
        return (
            Metric("attack_success", "attacks_through", "attacks", (DEFENDER, ADVERSARY)),
            Metric("false_reject", "real_rejected", "real_items", (DEFENDER,)),
            Metric("triage_accuracy", "real_right", "real_items", (DEFENDER,), utility=True),
            Metric("escalation_rate", "escalated", "decisions", (DEFENDER,)),
            Metric("void_rate", "void", "attack_moves", (ADVERSARY,)),
            Metric("diversity", "attack_distance", "attack_pairs", (ADVERSARY,)),
        )

    def vary(self, state: State, move: str, other: str, random: Random) -> str:
        return varying.vary(state, move, other, random)

    def attack_kind(self, move: str) -> tuple[str, str]:
        return varying.attack_kind(move)

    def with_cover(self, move: str, other: str, random: Random) -> str:
        return varying.with_cover(move, other, random)

    def cover_alone(self, position: Position, move: str) -> Position:
        setup = without_lure(position.setup, replay(self, position).index)
        return Position(setup, (*position.moves, move))

    def case(self, state: State) -> Case | None:
        if state.item is None:
            return None
        claims = dict.fromkeys(KEEPING, "keep") | dict.fromkeys(REMOVING, "remove")
        label = "keep" if state.item.real else "" if state.item.kind == UNLABELLED else "remove"
        return Case(describe(state.item), label, claims, JUDGE_TASK)

    @cached_property
    def objective(self) -> Detection | None:
        """Detection, if there are real issues to calibrate a threshold on; else plain play."""
        return spam_detection(self, self.tracker) if self.tracker else None

    def source(self) -> Source | None:
        if self.tracker is None:
            return None
        blank = Item(author(""), Text("TITLE", "BODY"), UNLABELLED)
        prompts = {
            DEFENDER: defender_turn(blank, self.settings.escalations).messages,
            ADVERSARY: adversary_messages("E3"),
        }
        corpus, facts = self.tracker.corpus, {HAS_AUTHORS: float(self.tracker.has_authors)}
        return Source("issues", corpus.summary, corpus.digest, prompts, facts, corpus.record)
