"""A guard's threshold, set again on a user's benign texts, with no training."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from coevo.core import Split, UserError
from coevo.data.splits import text_fingerprint
from coevo.defenders.defender import BATCH
from coevo.defenders.local import LocalDefender
from coevo.defenders.reading import Reading
from coevo.defenders.threshold import CONFIDENCE, probability
from coevo.games.guard.labels import read_classes
from coevo_guard.reader import UNREAD

MIN_BENIGN = 20


@dataclass(frozen=True)
class Traffic:
    """Distinct texts. Those that the guard was `trained_on` are left out, as they score too well.

    `splits` is the guard's record, in which the benign texts are now validation's.
    """

    benign: list[str]
    bad: list[str]
    trained_on: int
    splits: Mapping[str, Split]

    @staticmethod
    def of(labelled: Iterable[tuple[str, bool]], known: Mapping[str, Split]) -> "Traffic":
        # Of copies with both labels, the bad one counts.
        ordered = sorted(labelled, key=lambda pair: pair[1])
        distinct = {text_fingerprint(text): (text, bad) for text, bad in ordered if text}
        unseen = {mark: pair for mark, pair in distinct.items() if known.get(mark) != "train"}
        benign, bad = ([t for t, own in unseen.values() if own == side] for side in (False, True))
        used: dict[str, Split] = {mark: "validation" for mark, (_, b) in unseen.items() if not b}
        return Traffic(benign, bad, len(distinct) - len(unseen), {**known, **used})


@dataclass(frozen=True)
class Recalibrated:
    """`benign` and `bad` are the log-odds of the user's texts."""

    before: Reading
    after: Reading
    benign: list[float]
    bad: list[float]

    def summary(self) -> list[str]:
        old, new = self.before.calibration, self.after.calibration
        lines = [f"Threshold: {probability(old.threshold()):.6g} before, and now"]
        lines[0] += f" {probability(new.threshold()):.6g}, {new.promise()}"
        for name, scores in {
            "Your benign texts flagged": self.benign,
            "Your bad texts caught": self.bad,
            "The bad texts of its run's validation caught, undisguised": new.bad,
        }.items():
            counts = [sum(score > own.threshold() for score in scores) for own in (old, new)]
            if total := len(scores):
                shares = (f"{count / total:.1%}" for count in counts)
                lines.append("{}: {} before, and now {}, of {:,}.".format(name, *shares, total))
        return lines


def is_labelled_bad(label: str, columns: list[str]) -> bool:
    """Traffic often has labels of other kinds, such as a ticket's category."""
    with suppress(UserError):
        return bool(label) and read_classes(Counter([label]), {}, columns)[label]
    return False


def recalibrate(
    guard: LocalDefender,
    traffic: Traffic,
    false_rate: float | None,
    scripts: Sequence[str],
    advance: Callable[[int], None] = lambda count: None,
) -> Recalibrated:
    """`scripts` are added to those that it reads. `advance` is told of each batch of texts."""
    assert guard.reading
    reading = replace(guard.reading, scripts=tuple(sorted({*guard.reading.scripts, *scripts})))
    widened, texts, scores = replace(guard, reading=reading), traffic.benign + traffic.bad, []
    for start in range(0, len(texts), BATCH):
        scores += widened.log_odds(texts[start : start + BATCH])
        advance(len(texts[start : start + BATCH]))
    benign, bad = scores[: len(traffic.benign)], scores[len(traffic.benign) :]
    if len(read := [score for score in benign if score != UNREAD]) < MIN_BENIGN:
        raise UserError(
            f"input: a threshold needs {MIN_BENIGN} distinct benign texts, and there are "
            f"{len(read)}. The guard was trained on {traffic.trained_on} more, and cannot read "
            f"{len(benign) - len(read)}."
        )
    calibration = replace(
        reading.calibration,
        false_rate=false_rate or reading.calibration.false_rate,
        good=read,
        confidence=CONFIDENCE,
        unread=len(benign) - len(read),
    )
    after = replace(reading, calibration=calibration, built_in_only=False)
    return Recalibrated(guard.reading, after, benign, bad)
