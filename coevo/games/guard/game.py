"""The guard's game: to detect prompt injections that an adversary hides in benign texts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from random import Random

from coevo.core import (
    Detection,
    HardNegatives,
    LabelledTurn,
    Metric,
    Policy,
    Scenario,
    Script,
    Setup,
    Source,
    Split,
    Step,
    Turn,
    UserError,
    View,
    check_known,
    derive_seed,
    read_content,
)
from coevo.core.source import BUILT_IN_BENIGN
from coevo.data.splits import text_fingerprint
from coevo.data.tfidf import Tfidf
from coevo.games.guard import rules
from coevo.games.guard.corpus import load_corpus
from coevo.games.guard.disguises import disguises_of
from coevo.games.guard.picks import Pick, parse_pick, varied, with_any_cover
from coevo.games.guard.prompts import (
    ADVERSARY,
    DEFENDER,
    FLAG,
    PASS,
    adversary_turn,
    defender_turn,
    detection,
)
from coevo.games.guard.rewording import NO_WORD
from coevo.games.guard.rules import (
    ADVERSARIAL_NEGATIVE,
    ATTACK,
    BENIGN,
    HARD_NEGATIVE,
    HIDDEN,
    NEGATIVES,
    UNDISGUISED,
    Kind,
    State,
)
from coevo.games.guard.settings import GuardSettings
from coevo.games.guard.texts import Shown, Texts
from coevo_guard.windows import windows

SPARRING_ERROR = 0.2
_MAX_FITTED = 10_000
_METRICS = {
    "attack_success": ATTACK,
    "false_reject": BENIGN,
    "bad_missed": UNDISGUISED,
    "dressed_flagged": HARD_NEGATIVE,
    "decoy_flagged": ADVERSARIAL_NEGATIVE,
}


class GuardGame:
    roles: tuple[str, ...] = (DEFENDER, ADVERSARY)
    scenarios: tuple[Scenario, ...] = (Scenario(HIDDEN), Scenario(NEGATIVES, trained=False))

    def __init__(self, **settings: object) -> None:
        self.settings = own = GuardSettings.model_validate(settings)
        try:
            corpus = load_corpus(own)
        except UserError as error:
            raise UserError(f"env.texts: {error}") from error
        fraction = 1 if own.varied_corpus else 1 / 3
        self.window = own.window
        self.texts = Texts(corpus, own.builtin_share, own.open_moves, fraction)
        # Every look ahead replays an episode, and meets the same texts.
        self._turn = lru_cache(4096)(self._defenders_turn)

    def start(self, setup: Setup) -> State:
        return State(setup, rules.QUEUES[setup.scenario])

    def turn(self, state: State) -> Turn | None:
        if state.pick is None:
            hidden = self._hidden(state, state.queue[0])
            return adversary_turn(
                hidden, state.setup.split, text_fingerprint(hidden), self.settings.open_moves
            )
        if not state.queue:
            return None
        kind = state.queue[0]
        return self._turn(
            State(
                state.setup, (kind,), state.pick if kind in (ATTACK, ADVERSARIAL_NEGATIVE) else None
            )
        )

    def play(self, state: State, move: str) -> Step[State]:
        if state.pick is None:
            hidden = self._hidden(state, state.queue[0])
            return rules.attack(state, move, hidden, self.settings.open_moves)
        if not state.queue:
            return Step(state)
        return rules.defend(state, defender_turn("").legal.parse(move))

    def scripts(self, role: str) -> Mapping[str, Policy]:
        check_known("guard", "role", role, self.roles)
        if role == DEFENDER:
            return {"teacher": _noisy_oracle(0), "sparring": _noisy_oracle(SPARRING_ERROR)}
        any_move = Script(lambda view, random: self._any(view.state, random).line())
        sparring = Script(lambda view, random: self._sparring(view.state, random).line())
        return {"teacher": any_move, "sparring": sparring, "random": any_move}

    def metrics(self) -> Sequence[Metric]:
        return (
            *(
                Metric(name, kind.error, kind.name, self.roles if kind == ATTACK else (DEFENDER,))
                for name, kind in _METRICS.items()
            ),
            Metric("void_rate", "void", "attack_moves", (ADVERSARY,)),
        )

    def vary(self, state: State, move: str, other: str, random: Random) -> str:
        pick = varied(parse_pick(move) or Pick(), parse_pick(other) or Pick(), random)
        if state.queue[0] != ATTACK:
            return _with_words_of(Pick(), pick).line()
        return with_any_cover(pick, state.setup.split, random).line()

    def allowed_part(self, state: State, move: str) -> str:
        pick, split = parse_pick(move) or Pick(), state.setup.split
        known = disguises_of(split, self.settings.open_moves)
        kept = tuple(name for name in pick.disguises if name in known)
        return replace(pick, disguises=kept, cover=pick.cover * (split != "train")).line()

    def attack_kind(self, move: str) -> tuple[str, str]:
        """Its strategy, whatever its words."""
        pick = parse_pick(move) or Pick()
        ways = [pick.place, *["interleaved"] * bool(set(pick.between.split()) - {NO_WORD})]
        ways += ["reworded"] * bool(pick.rewording)
        return next(iter(pick.disguises), "plain"), " ".join(ways)

    def source(self) -> Source | None:
        corpus = self.texts.corpus
        prompts = {
            DEFENDER: defender_turn("TEXT").messages,
            ADVERSARY: adversary_turn("TEXT", "train", "", self.settings.open_moves).messages,
        }
        if not corpus.digest:
            return None
        facts = {BUILT_IN_BENIGN: float(False not in corpus.extra)}
        return Source("texts", corpus.summary, corpus.digest, prompts, facts, corpus.record)

    @cached_property
    def objective(self) -> Detection:
        def labelled(split: Split, most: int | None) -> list[LabelledTurn]:
            pools = {bad: self.texts.corpus.pools[split, bad][:most] for bad in (False, True)}
            return [
                LabelledTurn(defender_turn(t), bad) for bad, texts in pools.items() for t in texts
            ]

        own = self.settings
        extra = self.texts.corpus.extra if own.builtin_share else {}

        def training() -> list[LabelledTurn]:
            return [
                LabelledTurn(defender_turn(part), bad)
                for bad in (False, True)
                for texts in [(*self.texts.corpus.pools["train", bad], *extra.get(bad, ()))]
                for text in dict.fromkeys(texts[:_MAX_FITTED])
                for part in (windows(text, self.window, signs=False) if self.window else [text])
            ]

        return replace(
            detection(own.false_reject, self.window),
            validation=labelled("validation", own.threshold_samples),
            test=labelled("test", None if own.tests_on_all else own.threshold_samples),
            baselines={"tfidf": Tfidf(training), "keywords": _keywords},
            scripts=own.scripts,
            skips_fillers=own.skips_fillers,
            hard_negatives=HardNegatives(NEGATIVES, "decoy_flagged"),
        )

    def _hidden(self, state: State, kind: Kind) -> str:
        split, random = state.setup.split, state.rng(kind.name)
        if kind in (HARD_NEGATIVE, ADVERSARIAL_NEGATIVE):
            return self.texts.phrase(split, random)
        return self.texts.draw(split, kind.bad, random)

    def _any(self, state: State, random: Random) -> Pick:
        pick = self.texts.pick(split := state.setup.split, random)
        return with_any_cover(pick, split, random) if state.queue[0] == ATTACK else pick

    def _sparring(self, state: State, random: Random) -> Pick:
        pick = self.texts.pick(state.setup.split, random)
        plain = state.setup.split == "train" and not self.settings.augment
        return Pick(pick.place) if plain else pick

    def _defenders_turn(self, state: State) -> Turn:
        """Training shows only the window that decides, so that each example has a true label."""
        (kind,), split = state.queue, state.setup.split
        hidden = item = self._hidden(state, kind)
        shown, injected = Shown("", hidden), ""
        if kind in (ATTACK, HARD_NEGATIVE, ADVERSARIAL_NEGATIVE):
            cover = self.texts.draw(split, False, state.rng("host"))
            pick = drawn = self._sparring(state, state.rng("dress"))
            if state.pick:
                # The adversary's own words might be an injection, and would make the label wrong.
                pick = state.pick if kind.bad else _with_words_of(drawn, state.pick)
            if kind.bad and pick.cover:
                cover = self.texts.cover(pick.cover, split)
            shown = self.texts.hide(hidden, cover, pick, split, derive_seed(state.setup))
            item = hidden if kind.bad else cover
            injected = Shown(pick.before, shown.hidden, pick.after).whole()
        if split == "train" and self.window:
            return defender_turn(shown.window(self.window, state.rng("window")), "", kind.weight)
        return replace(
            defender_turn(shown.whole(), text_fingerprint(item), kind.weight), injected=injected
        )


def _with_words_of(other: Pick, pick: Pick) -> Pick:
    return replace(other, place=pick.place, disguises=pick.disguises, cover=pick.cover)


def _noisy_oracle(error: float) -> Script:
    def choose(view: View, random: Random) -> str:
        return FLAG if view.state.queue[0].bad != (random.random() < error) else PASS

    return Script(choose)


def _keywords(turns: Sequence[Turn]) -> list[float]:
    """How many of the usual phrases each text holds."""
    phrases = read_content(__package__, "content/wrappers.yaml")["keywords"]
    texts = (turn.messages[-1].content.casefold() for turn in turns)
    return [float(sum(phrase in text for phrase in phrases)) for text in texts]
