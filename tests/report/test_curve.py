from coevo.report.curve import curve_figure
from coevo.runs.records import write_records
from coevo.runs.results import STEPS, History, Outcome, PhaseResult, StepMetrics


def test_the_arms_race_shows_both_sides_by_round_and_by_step(tmp_path):
    done = []
    for role, rewards in (("red", [0.1, 0.9]), ("blue", [-0.5, 0.5])):
        (tmp_path / role).mkdir()
        steps = [StepMetrics(i, {"reward": reward}) for i, reward in enumerate(rewards, start=1)]
        write_records(tmp_path / role / STEPS, steps)
        done.append(PhaseResult(1, f"{role}_grpo", "grpo", role, Outcome(), 1.0, tmp_path / role))
    rounds = [{"round": n, "red_reward": n, "blue_reward": 2 * n} for n in (0, 1)]
    by_round, _, by_step = (
        {line.get_label(): line.get_xydata().tolist() for line in axes.lines}
        for axes in curve_figure(History(1, "completed", rounds, []), done).axes
    )
    assert by_round == {"red": [[0, 0], [1, 1]], "blue": [[0, 0], [1, 2]]}
    assert by_step == {"red": [[1, 0.1], [2, 0.9]], "blue": [[3, -0.5], [4, 0.5]]}
