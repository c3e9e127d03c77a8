"""The results table of finished runs: `python -m benchmarks.learning RUN_DIR...`.

It also plays each defender with plain transformers and PEFT, as a user would deploy it.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

from coevo.config.plan import build_game
from coevo.config.settings import RunSettings
from coevo.metrics.rows import Row
from coevo.play.baselines import scripted
from coevo.play.episodes import make_setups, play_episodes
from coevo.runs.folder import read_config
from coevo.runs.publish import read_history

PLAIN_EPISODES = 18


def plain_legal_moves(run_dir: Path) -> str:
    """How many test turns get exactly a legal move from unconstrained greedy `generate`."""
    settings = RunSettings.model_validate(read_config(run_dir))
    game, role = build_game(settings.env, settings.model), settings.env.defender
    tokenizer = AutoTokenizer.from_pretrained(settings.model.name)
    base = AutoModelForCausalLM.from_pretrained(settings.model.name, dtype="float32")
    model = PeftModel.from_pretrained(base, run_dir / "adapters" / role)
    setups = make_setups(game, "test", PLAIN_EPISODES, settings.seed)
    episodes = play_episodes(game, setups, scripted(game))
    turns = [view.turn for e in episodes for view in e.views if view.turn.role == role]
    legal = 0
    for turn in turns:
        messages = [{"role": m.role, "content": m.content} for m in turn.messages]
        inputs: Any = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt"
        )
        output = model.generate(**inputs, max_new_tokens=40, do_sample=False)
        reply = tokenizer.decode(output[0, inputs["input_ids"].size(1) :], skip_special_tokens=True)
        legal += turn.legal.parse(str(reply)) == reply
    return f"{legal} of {len(turns)}"


def table(run_dirs: Sequence[Path]) -> list[str]:
    """Markdown, with a line for each figure and a column for each run."""
    cells: dict[str, list[str]] = {}
    for column, run_dir in enumerate(run_dirs):
        for row in read_history(run_dir).eval:
            figure = f"{row.role} | {row.policy} | {row.opponent} | {row.scenario} | {row.metric}"
            cells.setdefault(figure, ["–"] * len(run_dirs))[column] = _cell(row)
    names = " | ".join(run_dir.name for run_dir in run_dirs)
    return [
        f"| role | policy | opponent | scenario | metric | {names} |",
        "|---" * (5 + len(run_dirs)) + "|",
        *(f"| {figure} | {' | '.join(values)} |" for figure, values in cells.items()),
    ]


def _cell(row: Row) -> str:
    return f"{row.value:.3f} ({row.low:.2f} to {row.high:.2f}; {row.n})" if row.n else "–"


def main() -> None:
    run_dirs = [Path(argument) for argument in sys.argv[1:]]
    if not run_dirs:
        sys.exit("Name one or more finished run folders.")
    print("\n".join(table(run_dirs)))
    for run_dir in run_dirs:
        print(f"{run_dir.name}: legal moves under plain PEFT: {plain_legal_moves(run_dir)}")


if __name__ == "__main__":
    main()
