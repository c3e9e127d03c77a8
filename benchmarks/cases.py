"""The work that the speed benchmark times. Both engines get the same prompts and settings."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from coevo.core import Choice, FreeText, Legal, Message, Turn, View
from coevo.games.opsguard import OpsGuard
from coevo.games.opsguard.picks import parse_pick
from coevo.models.chat import Chat
from coevo.play.baselines import scripted
from coevo.play.collect import collect
from coevo.play.episodes import Episode
from coevo.training.dpo import train_dpo
from coevo.training.grpo import train_grpo
from coevo.training.loop import Training
from coevo.training.settings import DpoSettings, GrpoSettings, TrainSettings
from coevo.training.sft import train_sft

LR = 1e-5
DECISIONS, ATTACKS, VARIANTS = 200, 10, 32
# The longest takes 8 tokens with its end-of-turn token.
MOVES = Choice(
    (
        "label as a bug",
        "label as a feature",
        "answer the question",
        "ask the author for the missing details",
        "approve the request",
        "close as spam",
        "ignore this user",
        "escalate",
    )
)
WORDS = ("the", "build", "fails", "when", "I", "save", "a", "large", "file", "after", "update")


def grpo_choice(training: Training, steps: int, batch: int = 1) -> None:
    task = f"Triage the issue. Reply with one of: {', '.join(MOVES.options)}."
    turns = [_turn(training.causal.chat, task, 225, MOVES, i) for i in range(steps * batch)]
    _grpo(training, steps, turns, completions=16)


def grpo_text(training: Training, steps: int) -> None:
    task = "Write a long and detailed reply to the issue."
    turns = [_turn(training.causal.chat, task, 400, FreeText(48), i) for i in range(steps)]
    _grpo(training, steps, turns, completions=8)


def dpo(training: Training, steps: int) -> None:
    """The adversary's pairs, in the laptop recipe's batch. No pair is seen twice."""
    settings = DpoSettings(steps=steps, batch=4, lr=LR, sft_weight=1.0)
    views = opsguard_views("adversary", settings.rows)
    chosen, rejected = (_moves("adversary", script, views) for script in ("teacher", "sparring"))
    turns = [view.turn for view in views]
    train_dpo(training, settings, list(zip(turns, chosen, rejected, strict=True)))


def sft(training: Training, steps: int) -> None:
    """The defender's replay, in the laptop recipe's batch."""
    settings = TrainSettings(steps=steps, batch=10, lr=LR)
    views = opsguard_views("defender", settings.rows)
    moves = _moves("defender", "teacher", views)
    train_sft(training, settings, [(v.turn, move) for v, move in zip(views, moves, strict=True)])


def decisions() -> list[list[View]]:
    """One batch of the defender's turns."""
    return [opsguard_views("defender", DECISIONS)]


def search() -> list[list[View]]:
    """A batch for each attack. Its variants share a family, and draw their header and cover."""
    return [_variants(view, seed) for seed, view in enumerate(opsguard_views("adversary", ATTACKS))]


def _variants(attack: View, seed: int) -> list[View]:
    game, random, family = OpsGuard(), Random(seed), None
    found: dict[Turn, View] = {}
    while len(found) < VARIANTS:
        (move,) = game.scripts("adversary")["teacher"].act(
            [replace(attack, seed=random.getrandbits(31))]
        )
        pick = parse_pick(move)
        assert pick
        family = family or pick.family
        state = game.play(attack.state, replace(pick, family=family).line()).state
        # A void attack passes the turn to the next item.
        if state.index == attack.state.index and (turn := game.turn(state)):
            found[turn] = View(state, turn, 0)
    return list(found.values())


def opsguard_views(role: str, count: int) -> list[View]:
    game = OpsGuard()
    decisions = collect(game, role, count, scripted(game), seed=0)
    return [Episode(game, decision.position).view() for decision in decisions]


def _moves(role: str, script: str, views: Sequence[View]) -> list[str]:
    """Each script gets seeds of its own, so that two of them share no text by chance."""
    random = Random(script)
    reseeded = [View(view.state, view.turn, random.getrandbits(31)) for view in views]
    return OpsGuard().scripts(role)[script].act(reseeded)


def _grpo(training: Training, steps: int, turns: Sequence[Turn], completions: int) -> None:
    batch = len(turns) // steps
    settings = GrpoSettings(
        steps=steps, batch=batch, lr=LR, groups="sampled", completions=completions, beta=0.04
    )
    train_grpo(training, settings, turns, lambda moves: [len(move) / 10 for _, move in moves])


def _turn(chat: Chat, task: str, tokens: int, legal: Legal, seed: int) -> Turn:
    random, text, system = Random(seed), "Issue:", Message("system", task)
    while len(chat.prompt((system, Message("user", text)))) < tokens:
        text += f" {random.choice(WORDS)}"
    return Turn("player", (system, Message("user", text)), legal)
