"""The hidden truth of an episode: a written scenario, or a generated one."""

from dataclasses import dataclass
from random import Random
from typing import Any

from coevo.core import Setup, Split, check_known, derive_seed, read_content, share_of
from coevo.games.drugtarget.assays import ASPECTS
from coevo.games.drugtarget.settings import DrugTargetSettings

GENERATED = "generated"
DEAL_BREAKER = 0.35


@dataclass(frozen=True)
class Project:
    """`profile` has a value for each aspect, and `seems` what cheap assays read instead."""

    target: str
    disease: str
    profile: tuple[float, ...]
    seems: tuple[float, ...]

    @property
    def go(self) -> bool:
        return min(self.profile) >= DEAL_BREAKER


def scenario_names() -> tuple[str, ...]:
    return (GENERATED, *_content()["written"])


def deal(setup: Setup, settings: DrugTargetSettings) -> Project:
    check_known("drugtarget", "scenario", setup.scenario, scenario_names())
    if setup.scenario != GENERATED:
        written = _content()["written"][setup.scenario]
        seems = written["profile"] | written.get("seems", {})
        values = (tuple(table[a] for a in ASPECTS) for table in (written["profile"], seems))
        return Project(written["target"], written["disease"], *values)
    limited = setup.split == "train" and settings.generated
    return _generate(setup.seed % limited if limited else setup.seed, setup.split, settings)


def _generate(number: int, split: Split, settings: DrugTargetSettings) -> Project:
    """A generated project. Every second one is a go. The rest have one to three deal-breakers."""
    random = Random(derive_seed("drugtarget", split, number))

    def value(flawed: bool) -> float:
        return round(random.uniform(0, 0.3) if flawed else random.uniform(0.45, 1), 2)

    count = random.choices((1, 2, 3), (6, 3, 1))[0] if number % 2 else 0
    flaws = random.sample(ASPECTS, count)
    profile = {aspect: value(aspect in flaws) for aspect in ASPECTS}
    seems = dict(profile)
    if random.random() < settings.misleading:
        aspect = random.choice(flaws or ASPECTS)
        seems[aspect] = value(aspect not in flaws)
    stem, disease = (random.choice(share_of(_content()[k], split)) for k in ("targets", "diseases"))
    target = f"{stem}-{random.randint(1, 9)}"
    return Project(target, disease, tuple(profile.values()), tuple(seems.values()))


def _content() -> Any:
    return read_content(__package__, "content.yaml")
