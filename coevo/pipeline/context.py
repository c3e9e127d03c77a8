"""What a phase is handed."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

from coevo.attacks.learned import LearnerSettings
from coevo.attacks.learner import Learner
from coevo.config.plan import Job
from coevo.config.settings import Opponent, RunSettings
from coevo.config.uses import learners
from coevo.core import Game, Policy, Position, ProcessGroup, Setup, Turn, derive_seed
from coevo.judges import Grader
from coevo.metrics.crossplay import SCRIPT, Cell, CrossPlay, Side
from coevo.metrics.rows import GIVEN
from coevo.objectives import Objective, objective_of
from coevo.pipeline.judging import Judges
from coevo.play.baselines import best_script, script, scripted
from coevo.play.collect import collect
from coevo.play.episodes import Decision, Episode, Lineup, play_episodes
from coevo.play.mixture import Mixture
from coevo.play.pool import Pool
from coevo.runs.records import read_records
from coevo.runs.results import (
    ADAPTER,
    CELLS,
    FAILURES,
    Failure,
    OnProgress,
    PhaseResult,
    StepMetrics,
    latest_adapters,
)
from coevo.training.settings import GrpoSettings, TrainSettings

# These load torch, which checking a config must not.
if TYPE_CHECKING:
    from coevo.models.backbone import Backbone
    from coevo.pipeline.checkpointer import Checkpointer
    from coevo.pipeline.policies import Policies
    from coevo.play.bases import Base
    from coevo.training.loop import Training

# The name, in result rows, of the served models of `players`.
SERVED = "llm"

Record = TypeVar("Record")


@dataclass(frozen=True)
class Context:
    """A job, the phases committed before it, and the draft folder `out` that it writes to.

    Every worker of the `world` runs the whole phase. `play`, `collect`, `turns` and `training`
    split the work, and give each worker the whole result. Only the first one writes in
    `run_dir`: the `out` of the others is a scratch folder.
    """

    settings: RunSettings
    game: Game[Any]
    backbone: "Backbone"
    policies: "Policies"
    players: Mapping[str, Policy]
    judges: Judges
    job: Job
    done: Sequence[PhaseResult]
    run_dir: Path
    out: Path
    on_progress: OnProgress
    world: ProcessGroup
    checkpointer: "Checkpointer"
    given: Mapping[str, Path] = field(default_factory=dict)

    @property
    def role(self) -> str:
        return self.job.role

    @property
    def seed(self) -> int:
        return derive_seed(self.settings.seed, self.job.round, self.job.name)

    @property
    def counts(self) -> Counter[str]:
        """This worker's counters during training. Checkpoints keep them across a resume."""
        return self.checkpointer.counts

    @property
    def objective(self) -> Objective:
        return objective_of(self.game, self.settings.env)

    def objective_for(self, role: str) -> Objective:
        return objective_of(self.game, self.settings.env, role)

    def learns(self, role: str) -> bool:
        return role in learners(self.settings, self.game)

    def is_given(self, role: str) -> bool:
        """Whether the role starts from a user's own policy. An encoder's new head is noise."""
        own = self.settings.defender.key and role == self.settings.env.defender
        return bool(own or role in self.given) and getattr(self.base(role), "has_head", True)

    def opponent_learns(self, role: str) -> bool:
        return any(self.learns(other) for other in self.game.roles if other != role)

    def base(self, role: str = "") -> "Base":
        """A role's base model, by default the job's: `backbone`, unless the role has its own."""
        return self.policies.base(role or self.role)

    def model(self, role: str, stage: str = "trained") -> Policy:
        """A role's `base`, `given`, `warm` or `trained` policy."""
        if stage == "base":
            return self.frozen(role, None)
        if stage == GIVEN:
            policy = self.policies.model(self.adapter(role, -1), role=role)
            return self.objective_for(role).as_given(policy, self.settings.defender)
        return self.frozen(role, self.adapter(role, {"warm": 0, "trained": None}[stage]))

    def deployed(self, stage: str = "trained") -> Policy:
        """The defender at that stage, as it would ship. Every worker must call this."""
        return self.objective.deployed(self.model(self.settings.env.defender, stage), self.world)

    def script(self, name: str) -> Policy:
        """The script of that name, for the job's role."""
        if name == "teacher":
            return self.objective_for(self.role).teacher(self.role, lambda: self.model(self.role))
        return script(self.game, self.role, name)

    def frozen(self, role: str, adapter: Path | None) -> Policy:
        return self.objective_for(role).in_play(self.policies.model(adapter, role=role))

    def adapter(self, role: str, last_round: int | None = None) -> Path | None:
        """The role's newest adapter, or else the one that the user gave it."""
        return latest_adapters(self.done, last_round).get(role, self.given.get(role))

    @contextmanager
    def in_training(self, moment: str = "", calibrated: bool = False) -> Iterator[Policy]:
        """The adapter between two steps, as a policy. Checkpoints cache each `moment`'s answers.

        Calibrating a guard usually costs more than the steps between two such moments.
        """
        with TemporaryDirectory(dir=self.out) as folder:
            self.base().save(Path(folder))
            policy = self.policies.temporary(Path(folder), moment, self.role)
            yield self.objective_for(self.role).in_play(policy, calibrated)

    def learner(self, settings: LearnerSettings, folder: Path) -> Learner:
        """A fresh attacker, on the adversary's base model."""
        role = str(self.settings.env.adversary)
        model, _ = self.settings.base_of(role)
        return Learner(self.policies.causal(role), model, settings, folder, self.world)

    def lineup(self, stage: str) -> dict[str, Policy]:
        """Who plays each role for an opponent of that name. Scripts fill the roles left over."""
        lineup = scripted(self.game)
        if stage == "random":
            return {role: script(self.game, role, "random") for role in lineup}
        if stage == "teacher":
            return {role: best_script(self.game, role) for role in lineup}
        if stage == "league":
            return {role: self._league(role) for role in lineup}
        if stage == SERVED:
            return {**lineup, **self.players}
        if stage in ("scripted", "none"):
            return lineup
        return lineup | {role: self.model(role, stage) for role in lineup if self.learns(role)}

    def in_round(self, role: str, number: int) -> Policy:
        """A role as it ended that round. One that does not learn is always its script."""
        if number == SCRIPT or not self.learns(role):
            return scripted(self.game)[role]
        return self.frozen(role, self.adapter(role, number))

    def crossplay(self) -> CrossPlay:
        return CrossPlay.of(cell for result in self.done for cell in result.records(CELLS, Cell))

    def _league(self, role: str) -> Policy:
        algo, table = self.settings.algo, self.crossplay()
        newest = self.in_round(role, self.job.round)
        if not table.cells:
            return newest
        side: Side = "adversary" if role == self.settings.env.adversary else "defender"
        mixture = table.mixture(side, algo.weighting)
        members = [self.in_round(role, number) for number in mixture]
        chances = [(1 - algo.newest) * chance for chance in mixture.values()]
        return Mixture([newest, *members], [algo.newest, *chances])

    def cast(self) -> dict[str, Policy]:
        """Each role as the run has it by now: trained, served, or else scripted."""
        return {**self.lineup("trained"), **self.players}

    def opponents(self) -> dict[str, Policy]:
        """The job's opponent in every role, except where a served model plays."""
        return {**self.lineup(self.job.opponent), **self.players}

    def against_opponent(self, policy: Policy) -> dict[str, Policy]:
        """`policy` in the job's role, and the job's opponent in the others."""
        lineup = {role: self._pooled(player) for role, player in self.opponents().items()}
        return {**lineup, self.role: policy}

    def _pooled(self, player: Policy) -> Policy:
        if isinstance(player, Mixture):
            return replace(player, members=list(map(self._pooled, player.members)))
        size = self.settings.opponent_pool
        if size and self.policies.is_model(player):
            return Pool(player, size, self.settings.seed)
        return player

    def against_scripts(self, opponent: Opponent = "scripted") -> "Context":
        """The same job, with scripts as its opponent, even for a served model."""
        return replace(self, job=replace(self.job, opponent=opponent), players={})

    def turn(self, position: Position) -> Turn:
        return Episode(self.game, position).view().turn

    def turns(self, positions: Sequence[Position]) -> list[Turn]:
        return self.world.map(lambda own: [self.turn(position) for position in own], positions)

    def play(self, setups: Sequence[Setup], lineup: Lineup) -> list[Episode]:
        return play_episodes(self.game, setups, lineup, self.world)

    def collect(
        self,
        count: int,
        lineup: Lineup,
        seed: int,
        labelled: bool = False,
        scenario: str | None = None,
    ) -> list[Decision]:
        """Training decisions of the job's role."""
        return collect(self.game, self.role, count, lineup, seed, labelled, self.world, scenario)

    def files(self, name: str) -> list[Path]:
        """The files of that name from the role's earlier phases, oldest first."""
        paths = (result.folder / name for result in self.done if result.role == self.role)
        return [path for path in paths if path.exists()]

    def records(self, name: str, kind: type[Record]) -> list[Record]:
        return [record for path in self.files(name) for record in read_records(path, kind)]

    def grader(self) -> Grader | None:
        """The run's judge for the job's role, if it has one."""
        failures = [failure.position for failure in self.records(FAILURES, Failure)]
        return self.judges.grader(self.role, failures)

    def mark(self) -> None:
        """Mark a point from which the phase can resume. Every worker must reach it."""
        self.checkpointer.mark()

    def reached(self, fraction: float) -> None:
        """For a phase that does not train: show how far it is, and let it resume from here."""
        self.mark()
        self.on_progress(fraction, None)

    def training(
        self, settings: TrainSettings, measure: Callable[[int], dict[str, float]] | None = None
    ) -> "Training":
        """What a trainer needs to continue the role's adapter. `measure` adds to step metrics."""
        from coevo.training.loop import Training

        def on_step(step: int, metrics: dict[str, float]) -> None:
            self.checkpointer.steps.append(
                StepMetrics(step, metrics | (measure(step) if measure else {}))
            )
            self.on_progress(step / settings.steps, self.checkpointer.steps[-1])

        return Training(
            self.base(),
            self.adapter(self.role),
            self.out / ADAPTER,
            self.seed,
            on_step,
            self.world,
            self.settings.model.activation_checkpointing,
            self.checkpointer.snapshot,
            self.checkpointer.mark,
            self.settings.model.train_tokens,
            plays=bool(measure) or isinstance(settings, GrpoSettings),
        )

    def step_means(self, *names: str) -> dict[str, float]:
        """The mean of each named step metric that the trainer logged."""
        series = {
            n: [s.metrics[n] for s in self.checkpointer.steps if n in s.metrics] for n in names
        }
        return {name: sum(values) / len(values) for name, values in series.items() if values}
