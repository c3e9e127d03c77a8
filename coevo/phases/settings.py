"""The typed config of a whole run. Importing it loads no torch, so mistakes show at once."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from coevo.core import Settings
from coevo.evaluation.settings import JudgeSettings
from coevo.models.settings import EngineName, LoraSettings, ModelSettings
from coevo.training.settings import DpoSettings, GrpoSettings, TrainSettings

Opponent = Literal["trained", "scripted"]
# One episode has no spread from which to take an interval.
MIN_EPISODES = 2
Episodes = Annotated[int, Field(ge=MIN_EPISODES)]


class WarmStartPhase(TrainSettings):
    kind: Literal["warm_start"]


class GrpoPhase(GrpoSettings):
    """`lookahead` is how many of the others' moves a reward waits for."""

    kind: Literal["grpo"]
    lookahead: NonNegativeInt = 0


class CanaryPhase(Settings):
    """Checks `share` of the episodes just trained on, and at least `min_decisions` decisions."""

    kind: Literal["canary"]
    share: float = Field(0.05, gt=0, le=1)
    min_decisions: int = Field(32, ge=32)
    threshold: float = Field(0.15, ge=0, le=1)


class DpoPhase(DpoSettings):
    """Samples `samples` moves at each of `positions`, and keeps up to `pairs` pairs of each."""

    kind: Literal["dpo"]
    positions: PositiveInt
    samples: int = Field(ge=2)
    pairs: PositiveInt
    lookahead: PositiveInt = 1
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    novelty_distance: float = Field(0.30, ge=0, le=2)
    novelty_bonus: NonNegativeFloat = 0.10


class MiningPhase(Settings):
    """With `replies_only`, only decisions that settle an opponent's reward are mined."""

    kind: Literal["mining"]
    episodes: PositiveInt
    keep: PositiveInt
    replies_only: bool = True


class ReplayPhase(TrainSettings):
    """`scripted_share` of the fresh play is against the sparring script.

    An adversary narrows as it learns, and a defender that meets only it forgets the rest.
    """

    kind: Literal["replay"]
    scripted_share: float = Field(0.0, ge=0, le=1)
    mined_share: float = Field(0.3, ge=0, le=1)


class ValidationPhase(Settings):
    kind: Literal["validation"]
    episodes: Episodes


class EvaluationPhase(Settings):
    """`episodes` is the pooled budget of a headline row.

    `side_episodes` is that of each scenario outside training and of `valid_rate`.
    """

    kind: Literal["evaluation"]
    episodes: Episodes
    side_episodes: Episodes
    base_episodes: Episodes
    split: Literal["validation", "test"] = "test"


PhaseSettings = Annotated[
    WarmStartPhase
    | GrpoPhase
    | CanaryPhase
    | DpoPhase
    | MiningPhase
    | ReplayPhase
    | ValidationPhase
    | EvaluationPhase,
    Field(discriminator="kind"),
]


class AlgoStep(Settings):
    """`phase` is a key of `phases`; `opponent` plays every role but `role`."""

    phase: str
    role: str
    opponent: Opponent = "scripted"


class AlgoSettings(Settings):
    name: str
    warm_start: tuple[AlgoStep, ...]
    round: tuple[AlgoStep, ...] = Field(min_length=1)


class EnvSettings(Settings):
    """`game` is an import path. Keys not named here are the game's own settings.

    `defender` and `adversary` name the game's roles on each side, and `success_metric` the
    metric that the history reports as `adv_success_rate`.
    """

    model_config = ConfigDict(extra="allow")

    name: str
    game: str
    defender: str
    adversary: str | None = None
    success_metric: str | None = None

    @property
    def game_settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class RunSettings(Settings):
    """All that decides a run's result.

    `opponent_pool` limits the free-text moves that a frozen opponent writes for one prompt in
    training. Validation and evaluation always get fresh ones.
    """

    seed: NonNegativeInt
    rounds: NonNegativeInt
    engine: EngineName
    opponent_pool: PositiveInt | None = None
    env: EnvSettings
    algo: AlgoSettings
    model: ModelSettings
    lora: LoraSettings
    judge: JudgeSettings
    phases: dict[str, PhaseSettings]
