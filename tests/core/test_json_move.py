import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coevo.core import JsonMove, object_schema
from coevo.core.json_reading import _TOKEN, read_object

SEEDED = settings(derandomize=True, max_examples=300, deadline=None, database=None)
LEGAL = JsonMove.any_of(
    object_schema(action={"const": "say_it"}, text={"type": "string"}),
    object_schema(
        action={"const": "pay"},
        amount={"type": "integer", "minimum": 1},
        by={"type": "string", "enum": ["card", "bank_transfer"]},
    ),
    max_tokens=30,
)
PAY = '{"action":"pay","amount":12,"by":"bank_transfer"}'
PIECES = [
    *"{}[]:,\"'\\ \n#-.1e`()",
    *("//", "/*", "*/", "```json", '"action"', "pay", "None", "NaN", "1e999", "\\u", "\\ud800"),
    *("\ud800", "“", "9" * 50, '{"a":'),
]


@pytest.mark.parametrize(
    "reply",
    [
        PAY,
        f"Sure! Here it is:\n```json\n{PAY}\n```\nAnything else?",
        f'{PAY} {{"action":"say_it","text":"second"}}',
        "{'action': 'pay', 'amount': 12, 'by': 'bank_transfer', 'sure': True, 'why': None,}",
        '{"action": "pay", // what\n "amount": 12, /* how */ "by": "bank_transfer"}',
        '{action: "pay", amount: 12.0, by: "bank_transfer"}',
        '{"By": "Bank Transfer", "AMOUNT": "$12", "Action": "PAY"}',
        '{"action":"pay","amount":12,"by":"bank_transfer',
    ],
)
def test_what_small_models_write_is_read(reply):
    assert LEGAL.parse(reply) == PAY


@pytest.mark.parametrize(
    "reply",
    [
        "pay",
        "{}",
        '["pay", 12, "card"]',
        '{"action":"pay","amount":12}',
        '{"action":"pay","amount":12,"by":"ban',
        '{"action":"pay","amount":0,"by":"card"}',
        '{"action":"pay","amount":1.5,"by":"card"}',
        '{"action":"pay","amount":true,"by":"card"}',
        '{"action":"pay","amount":NaN,"by":"card"}',
        '{"action":"steal","amount":12,"by":"card"}',
    ],
)
def test_nothing_is_made_up_for_a_move_that_falls_short(reply):
    assert LEGAL.parse(reply) is None


def test_a_kind_is_the_listed_values_only():
    assert LEGAL.kind(PAY) == "pay bank_transfer"
    assert LEGAL.kind('{"action":"say_it","text":"anything"}') == "say_it"


@SEEDED
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_no_reply_raises_and_a_parsed_move_is_stable(noise):
    for reply in (noise, "{" + noise, '{"action":"say_it","text":' + noise):
        move = LEGAL.parse(reply)
        assert move is None or LEGAL.parse(move) == move == move.encode().decode()


@SEEDED
@given(
    st.lists(
        st.sampled_from(
            [
                "https://example.com/a//b?c=1#d",
                "{",
                "}",
                "{x}",
                "[",
                "]",
                "/* y */",
                ", ",
                ": ",
                "z",
            ]
        ),
        min_size=1,
        max_size=6,
    ).map(lambda parts: "".join(parts).strip(" ,:") or "z"),
    st.sampled_from(
        [
            '{"action":"say_it","text":"%s"}',
            '```json\n{"text": "%s", "action": "say_it",}\n```',
            "{'text': '%s', 'action': 'say_it', 'sure': True}",
            '{"action": "say_it", // note\n "text": "%s"}',
            '{"action":"say_it","text":"%s"',
            '{"action":"say_it","text":"%s","why":"cut o',
        ]
    ),
)
def test_a_url_or_a_brace_inside_a_string_is_left_alone(text, shape):
    assert LEGAL.read(shape % text) == {"action": "say_it", "text": text}


@SEEDED
@given(st.dictionaries(st.text(), st.text() | st.integers() | st.lists(st.booleans()), max_size=4))
def test_valid_json_is_read_as_it_is(value):
    assert read_object(f"So: {json.dumps(value)} and that is all }}") == value


def work(reply):
    """Calls made, which unlike a clock no other process can disturb."""
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        read_object(reply)
    finally:
        sys.setprofile(None)
    return calls


@settings(SEEDED, max_examples=100)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join))
def test_work_grows_linearly(unit):
    assert work('{"k":[' + unit * 400) <= 4.2 * work('{"k":[' + unit * 100)


@SEEDED
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_the_lexer_never_fails_to_match(text):
    """A failed match would have read ahead for nothing, and the next would read the same again."""
    assert "".join(token[0] for token in _TOKEN.finditer(text)) == text


@pytest.mark.parametrize("unit", ['"', "'a", "/*", "\\", "{", "a:", "9", " "])
def test_a_huge_reply_is_no_move(unit):
    assert LEGAL.parse('{"action":' + unit * 200_000) is None
