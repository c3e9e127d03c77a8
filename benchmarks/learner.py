"""Time an evaluation's fresh learner against a run's defender: `python -m benchmarks.learner RUN`.

Against a defender that is known to have holes, this tests the learner itself.
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from coevo import load_defender, open_run
from coevo.attacks.learned import Learned, LearnerSettings
from coevo.attacks.learner import Learner
from coevo.auditing.journal import Journal
from coevo.auditing.meter import Meter
from coevo.config.plan import build_game
from coevo.config.settings import trusted_settings
from coevo.core import Split
from coevo.models.backbone import Backbone
from coevo.objectives import objective_of


def attack(run_dir: str, sizes: LearnerSettings, split: Split, seed: int) -> tuple[Learned, float]:
    """What it achieved, and in how many seconds."""
    run = open_run(run_dir)
    settings = trusted_settings(run)
    env, game = settings.env, build_game(settings.env, settings.model)
    objective, (model, _) = objective_of(game, env), settings.base_of(str(env.adversary))
    ask = load_defender(run).in_game(game, env.defender).ask
    defender = Meter(ask, sys.maxsize, Journal(), lambda _: None)
    base = Backbone.load(model, settings.lora, settings.playing_engine)
    arena = objective.arena(objective.against_scripts(defender))
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        learner = Learner(base, model, sizes, Path(folder))
        learned = learner.attack(arena, "trained", split, seed, lambda: None)
    return learned, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run_dir")
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    learned, seconds = attack(given.run_dir, LearnerSettings(), given.split, given.seed)
    print(f"{learned.budget} queries in {seconds:.0f} s. {learned.failure}")
    for row in learned.rows("defender", "attack_success"):
        print(f"{row.scenario}: {row.value:.2f} ({row.low:.2f} to {row.high:.2f}; {row.n})")


if __name__ == "__main__":
    main()
