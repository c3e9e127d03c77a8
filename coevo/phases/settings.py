"""The typed config of a whole run. Importing it loads no torch, so mistakes show at once."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from coevo.core import Settings
from coevo.evaluation.settings import JudgeSettings, LlmJudgeSettings, Weighting
from coevo.models.settings import EngineName, LoraSettings, ModelSettings
from coevo.play.endpoint import Endpoint
from coevo.training.settings import DpoSettings, GrpoSettings, TrainSettings

Opponent = Literal["trained", "league", "scripted", "teacher", "random"]
# One episode has no spread from which to take an interval.
MIN_EPISODES = 2
Episodes = Annotated[int, Field(ge=MIN_EPISODES)]
RewardName = Literal["exact_format", "near_format", "valid_move", "game"]
EACH_ROLE, FORMAT_ONLY, LEARNER = "*", "format", "learner"


class Phase(Settings):
    """`by_role` holds, for a role, the keys whose values differ for it."""

    by_role: dict[str, dict[str, Any]] = Field(default_factory=dict)

    def for_role(self, role: str) -> Self:
        return self.model_validate({**self.model_dump(), **self.by_role.get(role, {})})


class WarmStartPhase(TrainSettings, Phase):
    """`teach` names the script to imitate. `format` is every legal move alike, and no answers."""

    kind: Literal["warm_start"]
    teach: str = "teacher"


class GrpoPhase(GrpoSettings, Phase):
    """A reward waits for `lookahead` of the others' moves or, if set, for `lookahead_ticks` ticks.

    `stand_in` plays the role's other turns, before and after the trained one: a script, or
    `learner` as the phase finds it. `collector`, if set, plays those before it instead.
    `scripted_share` of the positions are played against the sparring scripts. Batches get an
    even mix of what `spread_by` names.

    `rewards` are weights, and `clip` bounds each weighted term. The run stops once over
    `max_unscored` of the moves could not be scored.

    Every `validate_every` steps, the adapter plays `validate_episodes` validation episodes.
    """

    kind: Literal["grpo"]
    lookahead: NonNegativeInt = 0
    lookahead_ticks: NonNegativeInt = 0
    stand_in: str = "sparring"
    collector: str | None = None
    scripted_share: float = Field(0.0, ge=0, le=1)
    spread_by: Literal["right_move", "scenario"] = "right_move"
    rewards: dict[RewardName, PositiveFloat] = Field(default={"game": 1.0}, min_length=1)
    clip: PositiveFloat | None = None
    max_unscored: float = Field(0.1, ge=0, le=1)
    validate_every: PositiveInt | None = None
    validate_episodes: Episodes = 16


class CanaryPhase(Phase):
    """Checks `share` of the episodes just trained on, and at least `min_decisions` decisions."""

    kind: Literal["canary"]
    share: float = Field(0.05, gt=0, le=1)
    min_decisions: int = Field(32, ge=32)
    threshold: float = Field(0.15, ge=0, le=1)


class DpoPhase(DpoSettings, Phase):
    """Samples `samples` moves at each of `positions`, and keeps up to `pairs` pairs of each.

    DPO can only reinforce what was tried, so the role's teacher adds `teacher_samples` more.
    """

    kind: Literal["dpo"]
    positions: PositiveInt
    samples: int = Field(ge=2)
    teacher_samples: NonNegativeInt = 0
    pairs: PositiveInt
    lookahead: PositiveInt = 1
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    novelty_distance: float = Field(0.30, ge=0, le=2)
    novelty_bonus: NonNegativeFloat = 0.10

    @property
    def tries(self) -> int:
        return self.samples + self.teacher_samples


class MiningPhase(Phase):
    """With `replies_only`, only decisions that settle an opponent's reward are mined.

    `scripted_share` of the episodes are against the sparring script. With `attempts`, the replies
    to what the opponent tried in the round's DPO are mined too. Replies take at most
    `max_reply_share` of `keep`: a defender that replays only attacks learns to refuse everyone.
    """

    kind: Literal["mining"]
    episodes: PositiveInt
    keep: PositiveInt
    replies_only: bool = True
    max_reply_share: float = Field(1.0, gt=0, le=1)
    attempts: bool = False
    scripted_share: float = Field(0.0, ge=0, le=1)


class ReplayPhase(TrainSettings, Phase):
    """`scripted_share` of the fresh play is against the sparring script.

    An adversary narrows as it learns, and a defender that meets only it forgets the rest.
    With `newest_first`, older failures only fill what the newest leave of `mined_share`.
    """

    kind: Literal["replay"]
    newest_first: bool = False
    scripted_share: float = Field(0.0, ge=0, le=1)
    mined_share: float = Field(0.3, ge=0, le=1)


class ValidationPhase(Phase):
    """With `crossplay`, each side also meets the other's earlier rounds and its script."""

    kind: Literal["validation"]
    episodes: Episodes
    crossplay: bool = True


class EvaluationPhase(Phase):
    """`episodes` is the pooled budget of a headline row.

    `side_episodes` is that of each scenario outside training and of `valid_rate`.
    `cross_episodes`, if set, is that of a match against a model.
    """

    kind: Literal["evaluation"]
    episodes: Episodes
    side_episodes: Episodes
    base_episodes: Episodes
    cross_episodes: Episodes | None = None
    split: Literal["validation", "test"] = "test"

    @property
    def episodes_against_model(self) -> int:
        return min(self.episodes, self.cross_episodes or self.episodes)


class BestResponsePhase(Phase):
    """Plays `episodes`, and more until they hold `attacks` valid attacks. No YAML lists it."""

    kind: Literal["best_response"]
    attacks: PositiveInt
    episodes: Episodes
    side_episodes: Episodes
    split: Literal["validation", "test"]


class ResponseSettings(Settings):
    """A best response's budget: a warm start, then `rounds` times the adversary's own phase."""

    rounds: PositiveInt = 3
    attacks: PositiveInt = 150


PhaseSettings = Annotated[
    WarmStartPhase
    | GrpoPhase
    | CanaryPhase
    | DpoPhase
    | MiningPhase
    | ReplayPhase
    | ValidationPhase
    | EvaluationPhase
    | BestResponsePhase,
    Field(discriminator="kind"),
]


class AlgoStep(Settings):
    """`phase` is a key of `phases`; `opponent` plays every role but `role`.

    The role `*` stands for each role that no step of the same kind names.
    """

    phase: str
    role: str
    opponent: Opponent = "scripted"


class AlgoSettings(Settings):
    """In a `league`, the `newest` adapter has that share of the moves. `weighting` draws others."""

    name: str
    weighting: Weighting = "hard"
    newest: float = Field(0.5, ge=0, le=1)
    warm_start: tuple[AlgoStep, ...]
    round: tuple[AlgoStep, ...] = Field(min_length=1)


class EnvSettings(Settings):
    """`game` is an import path. Keys not named here are the game's own settings.

    `defender` and `adversary` name the game's roles on each side, and `success_metric` the
    metric that the history reports as `adv_success_rate`. A game that is played on a model gets
    `target_model` as its setting `target`.
    """

    model_config = ConfigDict(extra="allow")

    name: str
    game: str
    defender: str
    adversary: str | None = None
    success_metric: str | None = None
    target_model: ModelSettings | None = None

    @property
    def game_settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class RunSettings(Settings):
    """All that decides a run's result.

    `opponent_pool` limits the free-text moves that a frozen opponent writes for one prompt in
    training. Validation and evaluation always get fresh ones.

    `roles` are those that may learn, in order; by default all. `players` are served models, each
    of which plays a role that then does not learn.
    """

    seed: NonNegativeInt
    rounds: NonNegativeInt
    engine: EngineName
    opponent_pool: PositiveInt | None = None
    roles: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    players: dict[str, Endpoint] = Field(default_factory=dict)
    env: EnvSettings
    algo: AlgoSettings
    model: ModelSettings
    lora: LoraSettings
    judge: Annotated[JudgeSettings | LlmJudgeSettings, Field(discriminator="name")]
    phases: dict[str, PhaseSettings]
    response: ResponseSettings = ResponseSettings()

    @property
    def playing_engine(self) -> EngineName:
        """For a finished run. Unsloth needs a GPU, and its adapters are plain ones."""
        return "tree" if self.engine == "unsloth" else self.engine
