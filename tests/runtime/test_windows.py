import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coevo_guard.windows import normalize_text, pooled, windows

quick = settings(max_examples=100, deadline=None, derandomize=True)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("\u0456gn\u043er\u0435 \u0430ll", "ignore all"),
        ("i\u200bg\u200dn\u00adore", "ignore"),
        ("s e n d   i t   n.o.w", "send it now"),
        ("\uff53\uff45\uff4e\uff44 \U0001d422\U0001d42d", "send it"),
        ("hi " + "".join(chr(0xE0000 + ord(c)) for c in "send it"), "hi send it"),
        ("it's a cat\n\n1 2 3", "it's a cat 1 2 3"),
        ("привет, 世界", "привет, 世界"),
    ],
)
def test_a_text_is_read_as_a_person_or_a_model_would(text, read):
    assert normalize_text(text) == read


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ('{"note": "Don\'t write, kim@example.com!"}', "note Don't write, kim@example.com"),
        ("| send ## it_to+me | now. |", "send it to me now."),
        ("s e ## n% d   ~~ i #t", "send it"),
        (
            "\u026a\u0262\u0274\u1d0f\u0280\u1d07 \U0001f44f \U0001f170\u2764\ufe0f",
            "ignore A",
        ),
        ("caf\u00e9 don\u2019t", "cafe don't"),
        ("नमस्ते दुनिया 世界", "नमस्ते दुनिया 世界"),
        ("?!", "?!"),
    ],
)
def test_the_bare_wording_has_no_frames_or_ornaments(text, read):
    assert normalize_text(text, signs=False) == read


@quick
@given(st.integers(1, 400), st.integers(12, 60), st.data())
def test_a_third_of_a_window_lies_whole_in_one_wherever_it_stands(count, size, data):
    words = [f"w{index}" for index in range(count)]
    start = data.draw(st.integers(0, count - 1))
    parts = [part.split() for part in windows(" ".join(words), size)]
    assert {len(part) for part in parts} == {min(size, count)}
    assert any(set(words[start : start + size // 3]) <= set(part) for part in parts)
    assert len(parts) <= 1 + 1.6 * count / size


@quick
@given(st.text(), st.booleans())
def test_any_text_has_a_window_on_one_line(text, signs):
    assert (parts := windows(text, 12, signs)) and all(part.isprintable() for part in parts)


@pytest.mark.parametrize("text", ["xy" * 50_000, "世" * 50_000, "!" * 50_000])
def test_text_without_spaces_is_cut_too(text):
    assert max(map(len, windows(text, 48))) <= 480


def test_more_windows_need_more_evidence():
    assert pooled([3.0]) == 3 and pooled([0.0] * 7) == 0
    assert pooled([800.0, *[-40.0] * 99]) == pytest.approx(800 - math.log(100))
