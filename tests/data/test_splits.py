"""A text's split follows from the text."""

from collections import Counter
from random import Random

import pytest

from coevo.core import UserError
from coevo.data.settings import DataSettings
from coevo.data.splits import content_key, deal
from coevo.games.guard import GuardGame
from coevo.games.opsguard import OpsGuard
from tests import texts
from tests.data.test_similar import text
from tests.issues.samples import json_lines, objects, save, tracker


def splits_of(own, known=None):
    keyed = dict(sorted((content_key(one), one) for one in own))
    settings = DataSettings(known_splits=known or {})
    dealt = deal(keyed, lambda _: True, list(keyed.values()), settings)
    return {one: split for split, items in dealt.splits.items() for one in items}, dealt.record


def guards(folder, rows, **settings):
    game = GuardGame(texts=str(texts.save(folder, rows)), **settings)
    return {t: split for (split, _), pool in game.texts.corpus.pools.items() for t in pool}


def issues(folder, rows, **settings):
    game = OpsGuard(issues=save(folder, json_lines(objects(rows))), grouped=True, **settings)
    return {e.issue.title: split for split, own in game.tracker.corpus.splits.items() for e in own}


def test_rows_that_come_or_go_move_no_other(tmp_path):
    random = Random(0)
    rows = [(text(random, 4), text(random), "spam" if n % 3 else "bug") for n in range(110)]
    assert issues(tmp_path, rows[:100]).items() < issues(tmp_path, rows).items()
    before, after = (guards(tmp_path, texts.rows(60, bad)) for bad in (40, 50))
    assert before.items() < after.items()
    assert Counter(after.values()) == {"train": 67, "validation": 22, "test": 20}


def test_an_issue_that_gets_its_label_later_was_not_trained_on_if_it_is_tested(tmp_path):
    unlabelled = [(t, b, kind if n % 2 else "") for n, (t, b, kind) in enumerate(tracker()[:35])]
    assert issues(tmp_path, unlabelled).items() < issues(tmp_path, tracker()[:35]).items()


def test_no_row_that_joins_or_bridges_groups_brings_a_copy_of_training_into_the_test():
    random = Random(0)
    originals = [text(random).split() for _ in range(20)]
    # The two ends of a chain are not near each other, but both are near its middle.
    ends = [
        (f"{text(random, 7)} {' '.join(o[7:])}", f"{' '.join(o[:-7])} {text(random, 7)}")
        for o in originals
    ]
    own = [*(text(random) for _ in range(300)), *(end for pair in ends for end in pair)]
    before, after = splits_of(own)[0], splits_of([*own, *map(" ".join, originals)])[0]
    assert len(before) == len(own) and any(before[a] != before[b] for a, b in ends)
    assert all(after.get(one, split) == split for one, split in before.items())
    for middle, pair in zip(map(" ".join, originals), ends, strict=True):
        left = {after[one] for one in (middle, *pair) if one in after}
        assert len(left) == 1 and (left == {"train"} or "train" not in map(before.get, pair))


def test_a_file_in_which_every_text_has_copies_keeps_them_apart():
    random = Random(0)
    originals = [text(random) for _ in range(100)]
    found = splits_of([f"{one} {n}" for one in originals for n in range(5)])[0]
    places = {(one.rpartition(" ")[0], split) for one, split in found.items()}
    assert len(places) == 100 and min(Counter(split for _, split in places).values()) >= 10


@pytest.mark.parametrize("seed", range(20))
def test_a_small_file_fills_every_split_and_its_record_holds_as_it_grows(seed):
    random = Random(seed)
    own = [text(random) for _ in range(15)]
    before, record = splits_of(own[:5])
    assert len(before) == 5 and len(set(before.values())) == 3
    assert before.items() < splits_of(own, record)[0].items()


def test_the_built_in_corpus_tests_a_file_of_one_class_only_if_it_was_not_trained_on(tmp_path):
    path = str(texts.save(tmp_path))
    now, then = (GuardGame(texts=path, data_version=version) for version in (2, 1))
    found = guards(tmp_path, texts.rows(0, 25), known_splits=now.source().splits)
    tested = {one for one, split in found.items() if split == "test"}
    assert len(tested) > 200 and not tested & {*now.texts.corpus.extra[False]}
    with pytest.raises(UserError, match="trained on the built-in benign texts"):
        guards(tmp_path, texts.rows(0, 25), known_splits=then.source().splits)


def test_the_first_data_version_deals_as_the_release_did(tmp_path):
    """The strings were printed by the released code: the second letter of each row's split."""
    found = guards(tmp_path, rows := texts.rows(), data_version=1)
    assert (
        "".join(found[row["text"]][1] for row in rows)
        == "rerraarrrarrraearerrrerrrrrrraraarrreeeeeaerrrrrrerrarrreraaearrr"
    )
    found = issues(tmp_path, tracker(), data_version=1)
    assert (
        "".join(found[title][1] for title, _, _ in tracker())
        == "eaerrarrererrrrraerreraaarrrrarerrrrararrrree"
    )
