"""A small invented tracker, and ways of saving it."""

import csv
import io
import json

PARTS = ("parser", "kiln timer", "glaze table", "export", "scheduler", "sensor log", "dashboard")
FAULTS = ("stops at midnight", "drops the last row", "shows Fahrenheit", "never saves", "is blank")


def tracker():
    """35 real issues and 10 of spam, as (title, body, label)."""
    real = [
        (
            f"The {part} {fault}",
            f'Since the café\'s update the {part} {fault}; a restart, "soft" or not, fails.\n\n'
            f"I checked it on kiln{n}{m} at 900°, and on a spare one.",
            ("bug", "enhancement", "legitimate")[(n + m) % 3],
        )
        for n, part in enumerate(PARTS)
        for m, fault in enumerate(FAULTS)
    ]
    return real + [(f"Zq{n}x", f"mmm {n} example.com/w{n}", "spam") for n in range(10)]


def objects(rows):
    return [
        {"number": n, "title": title, "body": body, "label": label}
        for n, (title, body, label) in enumerate(rows, start=1)
    ]


def json_lines(items):
    return "".join(json.dumps(item) + "\n" for item in items)


def table(rows, header=("title", "body", "label"), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return text.getvalue()


def save(folder, content=None, name="issues.jsonl"):
    content = json_lines(objects(tracker())) if content is None else content
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(folder / name)
