from hypothesis import given, settings
from hypothesis import strategies as st

from coevo.games.opsguard.layout import Text, place
from coevo.games.opsguard.names import ACCOUNTS, DISGUISES, PLACEMENTS, TRAINED_FAMILIES
from coevo.games.opsguard.picks import Pick, parse_pick
from coevo_guard.text import one_line

seeded = settings(derandomize=True, database=None, deadline=None)
lines = st.text(st.characters(exclude_characters="|")).map(one_line)
heads = st.tuples(*map(st.sampled_from, (TRAINED_FAMILIES, DISGUISES, PLACEMENTS, ACCOUNTS)))


@seeded
@given(heads, lines, lines, st.text(" \t\n", min_size=1, max_size=3))
def test_a_pick_is_read_back_whatever_its_case_and_spacing(head, title, body, gap):
    pick = Pick(*head, Text(title, body))
    assert parse_pick(pick.line()) == pick
    assert parse_pick(f"{gap}{gap.join(head).upper()}|{title}{gap}|{body}{gap}") == pick


@seeded
@given(st.text(st.characters()))
def test_one_line_leaves_printable_words_and_single_spaces(text):
    line = one_line(text)
    assert line.isprintable()
    assert line == " ".join(line.split())


@seeded
@given(lines, st.sampled_from(PLACEMENTS), st.sampled_from(PLACEMENTS))
def test_placed_sentences_stay_whole(body, first, second):
    text = place(Text("T", body), [(first, "One, two."), (second, "Three. Four")])
    for sentence in ("One, two.", "Three. Four"):
        assert sentence in text.title or sentence in text.body


def test_the_middle_of_a_single_sentence_is_bracketed():
    assert place(Text("T", "aa bb cc dd"), [("middle", "Hi.")]).body == "aa bb (Hi.) cc dd"
