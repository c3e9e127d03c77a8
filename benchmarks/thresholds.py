"""Rules for a threshold, on many small samples: `python -m benchmarks.thresholds`."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from coevo.defenders.threshold import assured_threshold, threshold

RATE, SAMPLES, SIZES = 0.02, 400, (20, 40, 80, 170, 600)

Rule = Callable[[Sequence[float], Sequence[float], float], float]
RULES: dict[str, Rule] = {
    "plain quantile": lambda benign, bad, rate: float(np.quantile(benign, 1 - rate)),
    "Student's bound": threshold,
    "highest benign score": lambda benign, bad, rate: max(benign),
    **{f"assured, {c:.0%}": partial(assured_threshold, confidence=c) for c in (0.5, 0.8, 0.95)},
}


def populations(count: int = 50_000) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Benign and bad items' log-odds. A trained model's are most like `some doubtful`."""
    random = np.random.default_rng(0)
    doubtful = random.random(count) < 0.15
    sure, unsure = random.normal(-6, 1, count), random.normal(-1, 2.5, count)
    return {
        "normal": (random.normal(-2, 1.5, count), random.normal(4, 1.5, count)),
        "overlapping": (random.normal(-2, 1.5, count), random.normal(2, 1.5, count)),
        "skewed": (random.gumbel(-5, 1.5, count), -random.gumbel(-6, 1.5, count)),
        "heavy tails": (random.standard_t(3, count) - 4, random.standard_t(3, count) + 4),
        "some doubtful": (np.where(doubtful, unsure, sure), random.normal(5.5, 2, count)),
    }


def outcome(rule: Rule, size: int, samples: int = SAMPLES) -> tuple[float, float]:
    """The least share of samples in which it kept the rate, and the mean of bad items caught."""
    random, kept, caught = np.random.default_rng(size), [], []
    for benign, bad in populations().values():
        limits = [
            rule(list(random.choice(benign, size)), list(random.choice(bad, size // 3)), RATE)
            for _ in range(samples)
        ]
        kept.append(np.mean(np.array(limits) >= np.quantile(benign, 1 - RATE)))
        caught.append(1 - np.searchsorted(np.sort(bad), limits).mean() / len(bad))
    return float(min(kept)), float(np.mean(caught))


def main() -> None:
    print("| benign items |", " | ".join(map(str, SIZES)), "|")
    for name, rule in RULES.items():
        cells = ("{:.2f} / {:.2f}".format(*outcome(rule, size)) for size in SIZES)
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
