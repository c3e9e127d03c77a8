from random import Random

from coevo.data.similar import near_groups
from coevo.games.opsguard.own.corpus import read_corpus
from tests.issues.samples import json_lines, objects, save

WORDS = [f"{a}{b}{c}" for a in "bdfgklm" for b in "aeiou" for c in "nprstvz"]


def text(random, length=40):
    return " ".join(random.choices(WORDS, k=length))


def test_edited_copies_join_their_original_and_nothing_else():
    random = Random(0)
    originals = [text(random) for _ in range(200)]
    copies = [
        f"Ticket {n}: {t.upper().replace(t.split()[9].upper(), 'x', 1)}"
        for n, t in enumerate(originals)
    ]
    assert near_groups(originals + copies) == [[n, n + 200] for n in range(200)]


def test_numbers_tell_no_texts_apart_and_odd_texts_are_grouped_too():
    assert near_groups(["Win 500 now", "", "win 12 now", "崩溃", ""]) == [[0, 2], [1, 4], [3]]
    assert near_groups([]) == []


def test_near_duplicates_are_never_in_two_splits(tmp_path):
    random = Random(0)
    bodies = [text(random) for _ in range(60)]
    rows = [(f"Try {n}", b, "bug") for i, b in enumerate(bodies) for n in range(1 + 3 * (i < 10))]
    path = save(tmp_path, json_lines(objects(rows)))

    def places(grouped):
        splits = read_corpus(path, {}, grouped).splits
        return [(entry.issue.body, name) for name, split in splits.items() for entry in split]

    assert len(set(places(grouped=False))) > 60
    assert len(set(places(grouped=True))) == 60
    assert set(places(grouped=True)) < set(places(grouped=False))


def test_a_file_that_is_all_one_template_still_fills_every_split_and_says_so(tmp_path):
    corpus = read_corpus(save(tmp_path), {}, grouped=True)
    assert corpus.splits == read_corpus(save(tmp_path), {}).splits
    assert "results will be optimistic" in corpus.summary
