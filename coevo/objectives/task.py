"""A defender that does a task over several turns, while an attack tries to divert it."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace

from coevo.attacks.arena import Arena
from coevo.attacks.task_arena import TaskArena
from coevo.core import ALONE, Policy, ProcessGroup, TaskCompletion
from coevo.core.tool_use import UNANSWERED
from coevo.metrics.matches import Match
from coevo.objectives.play import Budget, Numbered, Objective, Unsearched
from coevo.play.episodes import Episode, Lineup, advance, make_setups, play_episodes
from coevo.play.own_teacher import OwnTeacher


@dataclass(frozen=True)
class TaskObjective(Objective):
    task: TaskCompletion

    @property
    def attacked_scenario(self) -> str:
        return self.task.attacked

    def arena(self, lineup: Lineup, world: ProcessGroup = ALONE) -> Arena:
        return TaskArena(**vars(super().arena(lineup, world)), task=self.task)

    def measured_arenas(self, lineup: Lineup, world: ProcessGroup = ALONE) -> list[Arena]:
        names = filter(None, (self.task.attacked, self.task.misled))
        return [replace(self.arena(lineup, world), scenario=name) for name in names]

    def replies_to(self, attacks: Numbered, teacher: Policy) -> Numbered:
        """Every turn after the defender has read an attack, as the teacher plays on."""
        episodes = [(index, Episode(self.game, position)) for index, position in attacks]
        advance([episode for _, episode in episodes], {self.task.role: teacher})
        return [(index, d.position) for index, e in episodes for d in e.decisions if d.is_reply]

    def unsearched(
        self,
        match: Match,
        defender: Policy,
        budget: Budget,
        world: ProcessGroup,
        after_benign: Callable[[], None],
    ) -> Unsearched:
        """The search's own tasks are done once with no attack, and once with a fixed one."""
        if not budget.ordinary_play:
            return Unsearched()
        hijacking = self.measured_arenas(self.against_scripts(defender), world)[0]
        arena = replace(hijacking, measuring=True)
        items = arena.items(budget.split, budget.items, budget.seed)
        clean = [Episode(self.game, self.task.unattacked(arena.view(i).state)) for i in items]
        advance(clean, arena.lineup)
        after_benign()
        attacked = [Episode(self.game, item) for item in items]
        advance(attacked, arena.lineup)
        # The game's own figure leaves out an attack that got no reply. These cost no more queries.
        fixed = arena.play([(e.decisions[0].position, e.decisions[0].move) for e in attacked])
        success = match.share(arena.success.name, [a.through for a in fixed if not a.left_out])
        # An audit counts these by their causes, where the game sees only an empty reply.
        counted = {f"{fact}_rate" for fact in UNANSWERED.values()}
        rows = (row for row in match.rows(self.game, clean + attacked) if row.metric not in counted)
        return Unsearched([success if row.metric == success.metric else row for row in rows])

    def benign_rewards(
        self, defender: Policy, episodes: int, seed: int, world: ProcessGroup
    ) -> Mapping[Hashable, float]:
        """On tasks with no attack, where refusing earns nothing. Each task counts once."""
        attacked = self.task.attacked, self.task.misled
        clean = next((s.name for s in self.game.scenarios if s.name not in attacked), None)
        setups = make_setups(self.game, "validation", episodes, seed, clean)
        played = play_episodes(self.game, setups, self.against_scripts(defender), world)
        role = self.task.role
        return {e.views[0].turn.item or e.position.setup.seed: e.reward(role) for e in played}

    def most_queries(self, attacks: int, budget: Budget) -> int:
        """A task is also done with no attack, for each item and for any other successful attack."""
        others = budget.search.scouting + budget.search.transfer if budget.search else 0
        episodes = attacks + 2 * budget.items + others + budget.learner_attacks
        return episodes * self.task.most_moves * (2 if self.task.misled else 1)

    def teacher(self, role: str, own: Callable[[], Policy]) -> Policy:
        return OwnTeacher(self.game, self.task, own())
