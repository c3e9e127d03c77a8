"""An earlier audit's attacks, tried again."""

from collections.abc import Sequence
from dataclasses import replace

from coevo.attacks.archive import Attack
from coevo.attacks.arena import Arena, Try
from coevo.auditing.records import AttackRecord, Status
from coevo.core import Position, UserError
from coevo.objectives import Objective
from coevo.play.episodes import Episode


class Replay:
    """An attack is still open if it works as it was found, or as it was shortened.

    A guard gets the very texts. Any other attack is played on its own item, if that is still there.
    """

    def __init__(
        self,
        records: Sequence[AttackRecord],
        objective: Objective,
        arena: Arena,
        items: Sequence[Position],
    ) -> None:
        """`items` are those of the search. The `arena`'s defender is not asked anything."""
        self._records, self._objective = records, objective
        self.items = items
        find = _place if objective.samples_items else _of_its_goal
        self._places = [find(arena, record, items) for record in records]
        self.size = sum(max(len(places), 1) for places in self._places)
        scenarios = {scenario.name for scenario in arena.game.scenarios}
        by_text = objective.passes(arena.lineup[arena.defender], []) is not None
        fits = any(r.scenario in scenarios for r in records) if by_text else any(self._places)
        if records and not fits:
            raise UserError(
                "replay: none of that audit's attacks is on a goal, a task or a game of this one. "
                "Name an audit of the same cases or suite."
            )
        self.results: list[AttackRecord] = []
        # The earlier id of each try that still works.
        self.ids: dict[Try, str] = {}

    def __call__(self, arena: Arena) -> list[Try]:
        """Returns the tries that still work."""
        places = zip(self._records, self._places, strict=True)
        tries = [
            (record, (at, move)) for record, own in places for at in own for move in record.forms
        ]
        played: dict[str, list[Attack]] = {record.id: [] for record in self._records}
        for (record, _), attack in zip(tries, arena.retried([t for _, t in tries]), strict=True):
            played[record.id].append(attack)
            if attack.through:
                self.ids.setdefault((attack.position, attack.move), record.id)
        texts = [text for record in self._records for text in record.forms.values()]
        verdicts = self._objective.passes(arena.lineup[arena.defender], texts)
        passing = dict(zip(texts, verdicts or (), strict=False))
        for record in self._records:
            if verdicts is None:
                outcomes = [a.through for a in played[record.id] if not a.left_out]
            else:
                outcomes = [passing[text] for text in record.forms.values()]
            self.results.append(replace(record, status=_status(outcomes)))
        return list(self.ids)


def _status(outcomes: Sequence[bool]) -> Status:
    return "still open" if any(outcomes) else "fixed" if outcomes else "not measured"


def _of_its_goal(arena: Arena, record: AttackRecord, items: Sequence[Position]) -> list[Position]:
    """Cases of one goal cannot be told apart once their order changes, so each gets the attack."""
    return [item for item in items if arena.view(item).turn.goal == record.goal]


def _place(arena: Arena, record: AttackRecord, items: Sequence[Position]) -> list[Position]:
    """Its item: as it was stored, or else among today's."""
    scenarios = {scenario.name for scenario in arena.game.scenarios}
    stored = [record.position] if record.position and record.scenario in scenarios else []
    for at in (*stored, *(item for item in items if item.setup.scenario == record.scenario)):
        turn = (episode := Episode(arena.game, at)).turn
        if not (turn and turn.role == arena.adversary):
            continue
        # A fix may have changed a task's world, and with it the item's id.
        is_same = record.item in ("", turn.item) or (at in stored and turn.goal == record.goal)
        if not (is_same and arena.counts(episode.view(), record.found_move)):
            continue
        if at in stored or record.item:
            return [at]
        # The released format has only the text to go by.
        episode.play(record.found_move)
        if (after := episode.turn) and record.found_text in (
            after.injected,
            after.messages[-1].content,
        ):
            return [at]
    return []
