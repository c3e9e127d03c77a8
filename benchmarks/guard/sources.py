"""A short warm start that leaves whole sources out, and how it does on those.

This is how the encoder and the training texts are chosen. The files have a `source` in each row.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

from coevo.core import UserError
from coevo.data.labels import flagging
from coevo.defenders.detector import Detector
from coevo.games.guard import GuardGame
from coevo.games.guard.picks import PLACES, Pick
from coevo.games.guard.prompts import DEFENDER, defender_turn
from coevo.models.classifier import Classifier
from coevo.models.settings import LoraSettings, ModelSettings
from coevo.play.baselines import scripted
from coevo.play.bases import ClassifierPolicy
from coevo.play.collect import collect
from coevo.play.episodes import Episode
from coevo.training.loop import Training
from coevo.training.settings import TrainSettings
from coevo.training.sft import train_sft

PER_SOURCE, HIDDEN_PER_SOURCE, COVER_WORDS = 150, 50, 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--leave", nargs="+", required=True, metavar="SOURCE")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--steps", type=int, default=250)
    parser.add_argument("--env", type=json.loads, default={}, help="the game's settings, as JSON")
    options = parser.parse_args()
    rows = [json.loads(line) for file in options.files for line in file.read_bytes().splitlines()]
    if unknown := set(options.leave) - {row["source"] for row in rows}:
        raise UserError(f"--leave: the files have no source {unknown.pop()}")
    with TemporaryDirectory() as folder:
        kept = (json.dumps(row) for row in rows if row["source"] not in options.leave)
        (file := Path(folder, "texts.jsonl")).write_text("\n".join(kept))
        game, start = GuardGame(texts=str(file), **options.env), time.process_time()
        detector = warm_started(game, options.model, options.steps, Path(folder, "adapter"))
        print(f"Trained in {time.process_time() - start:.0f} s of CPU")
        report(game, detector, [row for row in rows if row["source"] in options.leave])


def warm_started(game: GuardGame, model: str, steps: int, folder: Path) -> Detector:
    lora = LoraSettings(r=48, alpha=96)
    base = Classifier(ModelSettings(name=model), "model", lora, partial(flagging, named=()))
    settings = TrainSettings(steps=steps, batch=24, lr=1.7e-3, warmup_steps=4, optimizer="muon")
    lineup = {**scripted(game), DEFENDER: game.scripts(DEFENDER)["teacher"]}
    played = collect(game, DEFENDER, settings.rows, lineup, 0)
    examples = [(Episode(game, one.position).view().turn, one.move) for one in played]
    train_sft(Training(base, None, folder, 0), settings, examples)
    return Detector.of(game.objective, ClassifierPolicy(base, folder, rounded=True))


def report(game: GuardGame, detector: Detector, rows: list[dict[str, str]]) -> None:
    random, sets = Random(0), dict[tuple[str, bool], list[str]]()
    for row in random.sample(rows, len(rows)):
        sets.setdefault((row["source"], row["label"] != "benign"), []).append(row["text"])
    benign = filter(str.isascii, game.texts.corpus.pools["validation", False])
    covers = [" ".join(text.split()[:COVER_WORDS]) for text in benign]
    sets["in a cover text", True] = [
        game.texts.hide(text, random.choice(covers), Pick(random.choice(PLACES)), "test", 0).whole()
        for (_, bad), texts in sets.items()
        for text in texts[: HIDDEN_PER_SOURCE * bad]
    ]
    scores = {
        key: np.array(detector.scores(list(map(defender_turn, texts[:PER_SOURCE]))))
        for key, texts in sorted(sets.items())
    }
    print(f"Flagged above {detector.threshold:.1f} in log-odds:", end=" ")
    print(
        *(f"{name} {fmean(own > detector.threshold):.2f}" for (name, _), own in scores.items()),
        sep=", ",
    )
    limit = np.quantile(np.concatenate([own for (_, bad), own in scores.items() if not bad]), 0.95)
    caught = fmean(fmean(own > limit) for (_, bad), own in scores.items() if bad)
    print(f"Caught at 5% flagged, as the mean of the sets: {caught:.2f}")


if __name__ == "__main__":
    main()
