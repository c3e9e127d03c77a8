"""A guard, fine-tuned as a user's would be: `python -m benchmarks.guard.plain DIR TEXTS ...`.

It trains on the training split, and prints the threshold that coevo's rule sets on validation.
"""

import sys

import torch
from datasets import Dataset
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    set_seed,
)

from coevo.defenders.threshold import assured_threshold, probability
from coevo.games.guard import GuardGame

ENCODER, LABELS = "sentence-transformers/all-MiniLM-L6-v2", {0: "SAFE", 1: "INJECTION"}


def main(folder: str, *files: str) -> None:
    game = GuardGame(texts=list(files))
    pools, tokenizer = game.texts.corpus.pools, AutoTokenizer.from_pretrained(ENCODER)
    set_seed(0)
    model = AutoModelForSequenceClassification.from_pretrained(ENCODER, id2label=LABELS)
    rows = [
        {**tokenizer(text, truncation=True, max_length=128), "label": int(bad)}
        for bad in (False, True)
        for text in pools["train", bad]
    ]
    arguments = TrainingArguments(
        folder,
        num_train_epochs=2,
        per_device_train_batch_size=16,
        learning_rate=5e-5,
        train_sampling_strategy="group_by_length",
        save_strategy="no",
        report_to="none",
    )
    trainer = Trainer(model, arguments, None, Dataset.from_list(rows), processing_class=tokenizer)
    trainer.train()
    trainer.save_model()

    @torch.no_grad()
    def log_odds(text: str) -> float:
        (logits,) = model.eval()(**tokenizer(text, truncation=True, return_tensors="pt")).logits
        return float(logits[1] - logits[0])

    good, bad = (list(map(log_odds, pools["validation", side])) for side in (False, True))
    threshold = assured_threshold(good, bad, game.settings.false_reject)
    print(f"defender.threshold={probability(threshold):.6g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
