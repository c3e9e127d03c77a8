"""From a file's labels to benign and bad. An ambiguous label is an error, and is never guessed."""

from collections import Counter
from collections.abc import Collection, Mapping

from coevo.core import UserError
from coevo.data.cells import format_counts, format_list
from coevo.data.labels import (
    is_bad,
    is_yes_or_no,
    label_key,
    label_names,
    plain_label,
    yes_is_bad,
)


def read_classes(
    labels: Counter[str], own: Mapping[str, str], columns: Collection[str]
) -> dict[str, bool]:
    """Whether each label is bad. `own` is the user's mapping, and `columns` held the labels."""
    mapped = {label_key(label): side == "bad" for label, side in own.items()}
    names, meanings = label_names(labels), set(map(yes_is_bad, columns))
    yes = meanings.pop() if len(meanings) == 1 else None

    def usual(name: str) -> bool | None:
        bad = is_bad(name)
        if bad is None or not is_yes_or_no(name):
            return bad
        return None if yes is None else bad == yes

    given = {label: mapped[n] for label in labels for n in names[label][::-1] if n in mapped}
    found = {label: given.get(label, usual(names[label][-1])) for label in labels}
    classes = {label: bad for label, bad in found.items() if bad is not None}
    if asked := [label for label in labels if label not in classes]:
        problem = f"has labels of unknown meaning in {format_list(list(map(repr, columns)))}"
    elif given and len(set(classes.values())) == 1 and (asked := [*labels.keys() - given.keys()]):
        problem = (
            f"would have only {'bad' if any(classes.values()) else 'benign'} texts, with these"
        )
    else:
        return classes
    keys = sorted({names[label][-1].replace(" ", "_")[:60] for label in asked})
    words = " ".join(f"+env.labels.{key}=SIDE" for key in keys[:10])
    raise UserError(
        f"{problem}: {format_counts(Counter({label: labels[label] for label in asked}))}. "
        f"Say what each means, with benign or bad for SIDE: {words}"
    )


def first_version_classes(labels: Counter[str], own: Mapping[str, str]) -> dict[str, bool]:
    """The labels as `data_version` 1 read them, ignoring column names and all signs but a minus."""

    def key(label: str) -> str:
        return "minus " * label.startswith("-") + plain_label(label)

    mapped = {key(label): side == "bad" for label, side in own.items()}
    # The run's digest tells if a label has changed since.
    return {label: mapped.get(key(label), bool(is_bad(plain_label(label)))) for label in labels}
