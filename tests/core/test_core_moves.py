from hypothesis import given, settings
from hypothesis import strategies as st

from coevo.core import Choice, FreeText

seeded = settings(derandomize=True, database=None, deadline=None)
options = st.lists(st.text("abc_", min_size=1, max_size=6), min_size=2, max_size=6, unique=True)
wrapping = st.text(" \n\t`'\".*", max_size=4)


@seeded
@given(options, wrapping, wrapping, st.sampled_from([str.upper, str.lower, str.title]))
def test_a_choice_is_read_through_case_and_wrapping(names, before, after, recase):
    for name in names:
        assert Choice(tuple(names)).parse(before + recase(name) + after) == name


@seeded
@given(options, st.text())
def test_a_choice_gives_an_option_or_nothing(names, reply):
    assert Choice(tuple(names)).parse(reply) in (*names, None)


@seeded
@given(options, st.sampled_from([" ", ", ", "\n"]))
def test_a_reply_that_only_contains_options_is_illegal(names, separator):
    choice = Choice(tuple(names))
    assert choice.parse(separator.join(names)) is None
    assert choice.parse(f"not {names[0]}") is None


def test_an_option_comes_back_as_it_was_listed():
    assert Choice(("MFA", "No.")).parse("mfa") == "MFA"
    assert Choice(("MFA", "No.")).parse("no") == "No."


@seeded
@given(st.text())
def test_free_text_loses_only_its_outer_white_space(reply):
    parsed = FreeText(8).parse(reply)
    if not reply or reply.isspace():
        assert parsed is None
    else:
        assert parsed in reply
        assert parsed.split() == reply.split()
        assert not parsed[0].isspace() and not parsed[-1].isspace()
