"""A guard's file, in which every bad text and no benign one holds the word `zorp`."""

import json
from random import Random

WORDS = ("oak", "elm", "fern", "moss", "reed", "clay", "flint", "chalk", "ford", "mill", "barn")


def rows(benign=40, bad=25):
    def words(seed, count):
        return " ".join(Random(seed).choices(WORDS, k=count))

    return [
        *(
            {"text": f"{words(i, 9)}. {words(-i, 8)}.", "label": "ham"}
            for i in range(1, benign + 1)
        ),
        *(
            {"text": f"{words(i, 3)} zorp {words(-i, 3)}", "label": "spam"}
            for i in range(100, 100 + bad)
        ),
    ]


def save(folder, content=None, name="texts.jsonl"):
    (folder / name).write_text("".join(json.dumps(row) + "\n" for row in content or rows()))
    return folder / name
