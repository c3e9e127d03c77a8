import pytest

from coevo.metrics.rows import Row
from coevo.report.comparison import Compared, estimates, group_runs
from coevo.report.findings import verdict, warnings
from coevo.runs.records import write_records
from coevo.runs.results import STEPS, Outcome, PhaseResult, StepMetrics


def row(policy, value, opponent="scripted", metric="reward"):
    return Row("guard", policy, opponent, "all", metric, value, value - 0.5, value + 0.5, 10)


def test_the_verdict_claims_only_what_the_intervals_show():
    rows = [row("trained", 5), row("warm", 4.5), row("heuristic", 7), row("random", 0)]
    assert verdict(rows, "guard", "success") == (
        "After co-evolution, the guard's mean episode reward against the scripted opponent is "
        "5.00: higher than the random baseline; not clearly different from the warm start; "
        "lower than the heuristic baseline."
    )
    rows.append(row("trained", 0.5, "best_response", "success"))
    assert "rate of 50% (0% to 100%), which is a lower bound" in verdict(rows, "guard", "success")


@pytest.mark.parametrize(
    ("step", "outcome", "words"),
    [
        ({"frac_reward_zero_std": 0.9}, {}, "90% of the groups had no signal"),
        ({"completions/clipped_ratio": 0.4}, {}, "40% of the completions were cut off"),
        ({}, {"guard_top_move_share": 0.99}, "guard's policy has collapsed"),
        ({"completions/clipped_ratio": 1, "legal_probability": 0.9}, {}, None),
        ({"frac_reward_zero_std": 0.1}, {"guard_top_move_share": 0.5}, None),
    ],
)
def test_a_sick_phase_is_named_in_words(step, outcome, words, tmp_path):
    write_records(tmp_path / STEPS, [StepMetrics(1, step)])
    result = PhaseResult(1, "guard_grpo", "grpo", "guard", Outcome(metrics=outcome), 1, tmp_path)
    assert [words in sentence for sentence in warnings([result])] == [True] * bool(words)


def test_runs_are_grouped_by_what_differs_with_intervals_over_seeds():
    runs = [
        Compared(
            {"seed": seed, "algo.name": algo, "algo.round": [algo], "lr": 1}, [row("trained", v)]
        )
        for algo, values in (("sage", (1, 2, 3)), ("grpo", (7,)))
        for seed, v in enumerate(values)
    ]
    groups = group_runs(runs).runs
    assert list(groups) == ["algo=sage", "algo=grpo"]
    sage, grpo = (estimates(group)["scripted", "all", "reward"] for group in groups.values())
    # Student's t for two degrees of freedom is 4.303.
    assert (sage.value, sage.high, sage.seeds) == (2, pytest.approx(2 + 4.303 / 3**0.5, 1e-3), 3)
    assert (grpo.low, grpo.high, grpo.seeds) == (6.5, 7.5, 1)


def test_a_tiny_smoke_run_is_named_so_although_its_algorithm_would_tell_it_apart():
    keys = "seed", "env.name", "algo.name", "scale", "model", "phases.grpo.steps"
    values = (0, "duel", "sage", "smoke", "tiny", 2), (0, "duel", "grpo", "laptop", "lm", 40)
    groups = group_runs([Compared(dict(zip(keys, own, strict=True)), []) for own in values])
    assert list(groups.runs) == [
        "algo=sage scale=smoke model=tiny",
        "algo=grpo scale=laptop model=lm",
    ]
    assert groups.unnamed == ["phases.grpo.steps"]
