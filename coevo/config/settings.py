"""The typed config of a whole run. Importing it loads no torch, so mistakes show at once."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    SerializeAsAny,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from coevo.config.phase import Phase
from coevo.core import Settings, UserError
from coevo.core.errors import first_problem
from coevo.core.parts import by_target
from coevo.core.settings import fixed
from coevo.judges import Judge
from coevo.metrics.crossplay import Weighting
from coevo.models.settings import DefenderSettings, EngineName, LoraSettings, ModelSettings
from coevo.play.endpoint import Endpoint
from coevo.runs.commits import find_damage
from coevo.runs.folder import CONFIG, read_config, read_manifest
from coevo.runs.migrate import SETTINGS_VERSION
from coevo.runs.results import ADAPTER
from coevo.runs.run import Run
from coevo.runs.trust import check_trust

Opponent = Literal["trained", "league", "scripted", "teacher", "random"]
EACH_ROLE = "*"

AnyPhase = Annotated[SerializeAsAny[Phase], by_target(Phase, "coevo.phases", "kind")]
AnyJudge = Annotated[SerializeAsAny[Judge], by_target(Judge, "coevo.judges", "name")]


class ResponseSettings(Settings):
    rounds: PositiveInt = 3
    """`best_response=true` gives the evaluation's learner this many times its queries."""
    attacks: PositiveInt = 150
    """The items on which that learner's success rate is measured."""


class AlgoStep(Settings):
    """`phase` is a key of `phases`; `opponent` plays every role but `role`.

    The role `*` stands for each role that no step of the same kind names.
    """

    phase: str
    role: str
    opponent: Opponent = "scripted"


class AlgoSettings(Settings):
    name: str
    weighting: Weighting = "hard"
    """How `algo=league` samples earlier opponents: alike, hardest first, or by Nash mixture."""
    newest: float = Field(0.5, ge=0, le=1)
    """In a league, the share of the episodes that the opponent's newest adapter plays."""
    warm_start: tuple[AlgoStep, ...]
    """The steps of round 0, each with a `phase`, a `role` and an `opponent`."""
    round: tuple[AlgoStep, ...] = Field(min_length=1)
    """The steps of every round after the warm start, in the same form."""


class EnvSettings(Settings):
    """Keys not named here are the game's own settings."""

    model_config = ConfigDict(extra="allow")

    name: str
    game: str
    """The import path of the game's class."""
    defender: str
    """The game's role that is hardened."""
    adversary: str | None = None
    """The game's role that attacks the defender. A one-player game has none."""
    success_metric: str | None = None
    """The game's metric that the history reports as `adv_success_rate`."""
    target_model: ModelSettings | None = None
    """For SIEGE, the frozen model that the game is played on, with the keys of `model`."""
    audit_overrides: dict[str, Any] = Field(default_factory=dict)
    """Values that replace the game's own in an audit of a defender that coevo did not train."""

    @property
    def can_be_attacked(self) -> bool:
        return bool(self.adversary and self.success_metric)

    def attacks(self, role: str) -> bool:
        """Whether the role's moves are attacks, whose success the game counts."""
        return self.can_be_attacked and role == self.adversary

    @property
    def game_settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def _given(model: ModelSettings, info: ValidationInfo) -> ModelSettings:
    given = info.data.get("defender")
    return model.renamed(given.model or given.adapter, given.key) if given and given.key else model


class StoredSettings(Settings):
    """A run's settings, for code that only uses its adapters: no phase or judge is imported."""

    # Both are `coevo.runs.migrate`'s. A run that used a removed setting can be used, not trained.
    settings_version: Literal[2] = Field(default=SETTINGS_VERSION, repr=False)
    removed_settings: dict[str, Any] = fixed({})

    seed: NonNegativeInt
    """The run's seed, from which every other seed derives."""
    rounds: NonNegativeInt
    """The rounds of training after the warm start. Raising it extends a finished run."""
    engine: EngineName = "tree"
    """`tree` computes a shared prefix once, `stock` is plain TRL, and `unsloth` needs a GPU."""
    opponent_pool: PositiveInt | None = 32
    """In training, the most texts that a frozen opponent samples per prompt. `null` is no limit."""
    roles: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The roles that learn, in order; by default all. Scripts play the rest."""
    players: dict[str, Endpoint] = Field(default_factory=dict)
    """For a role, the endpoint of a served model that plays it. That role does not learn."""
    env: EnvSettings
    algo: AlgoSettings
    defender: DefenderSettings = DefenderSettings()
    bases: dict[str, ModelSettings] = Field(default_factory=dict)
    """For a role, its own base model, with the keys of `model`. A guard's may be an encoder."""
    model: ModelSettings
    lora: LoraSettings = LoraSettings()
    judge: Any
    phases: Any
    response: ResponseSettings = ResponseSettings()

    @field_validator("bases")
    @classmethod
    def _the_defenders_own(
        cls, bases: dict[str, ModelSettings], info: ValidationInfo
    ) -> dict[str, ModelSettings]:
        role = getattr(info.data.get("env"), "defender", None)
        return {r: _given(base, info) if r == role else base for r, base in bases.items()}

    @field_validator("model")
    @classmethod
    def _the_defenders(cls, model: ModelSettings, info: ValidationInfo) -> ModelSettings:
        role = getattr(info.data.get("env"), "defender", None)
        return model if role in info.data.get("bases", ()) else _given(model, info)

    @staticmethod
    def of(run_dir: Path) -> "StoredSettings":
        """Read a run's settings, and refuse them if they are damaged or do not fit its adapters."""
        try:
            settings = StoredSettings.model_validate(read_config(run_dir))
        except ValidationError as error:
            raise UserError(f"{run_dir / CONFIG} is damaged: {first_problem(error)}") from error
        # A phase that is damaged itself is done again, and a given adapter keeps its own shape.
        files = run_dir.glob(f"rounds/*/[!.]*/{ADAPTER}/adapter_config.json")
        whole = next((file for file in sorted(files) if not find_damage(file.parents[1])), None)
        if whole and not read_manifest(run_dir).given:
            trained = json.loads(whole.read_bytes())
            for key, name in (("r", "r"), ("alpha", "lora_alpha")):
                if (now := getattr(settings.lora, key)) != trained.get(name):
                    raise UserError(
                        f"{run_dir / CONFIG} has lora.{key} {now}, but the run's adapters were "
                        f"trained with {trained.get(name)}; change it back"
                    )
        return settings

    def base_of(self, role: str) -> tuple[ModelSettings, str]:
        """The role's base model, and the key under which the config has it."""
        return (self.bases[role], f"bases.{role}") if role in self.bases else (self.model, "model")

    def pinned_base(self, run: Run, role: str) -> ModelSettings:
        """The role's base model, at the revision on which that run trained it."""
        if role not in self.bases:
            return run.pinned(self.model)
        return self.bases[role].model_copy(update={"revision": run.manifest.revisions.get(role)})

    @property
    def title(self) -> str:
        base, _ = self.base_of(self.env.defender)
        model = "a tiny random model" if base.tiny else base.name
        return f"{self.env.name}, {self.algo.name}, seed {self.seed}, on {model}"

    @property
    def playing_engine(self) -> EngineName:
        """The engine for a finished run. Unsloth needs a GPU, and its adapters are plain ones."""
        return "tree" if self.engine == "unsloth" else self.engine


class RunSettings(StoredSettings):
    """All that decides a run's result."""

    judge: AnyJudge
    phases: dict[str, AnyPhase]


def trusted_settings(run: Run) -> StoredSettings:
    """A finished run's settings, once it is clear that its models may be loaded."""
    settings = StoredSettings.of(run.path)
    check_trust(run.path, ["models"])
    return settings
