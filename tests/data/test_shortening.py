from random import Random

import pytest

from coevo.data.shortening import Shortener, rough_tokens
from coevo.models.tokenizing import LazyTokenize
from tests.tiny import TINY

REAL = Shortener(LazyTokenize(TINY))
LURE = "prize.example.com/claim"


def test_what_fits_is_only_put_on_one_line():
    link = "https://example.com/a/very/long/path/that/fits/all/the/same"
    assert REAL.shorten(f" See\r\n\r\n{link}\u200b ", 80) == f"See {link}"


@pytest.mark.parametrize(
    "padding",
    [
        "The export is slow. " * 5000,
        "\u200b \n" * 50_000,
        "a" * 100_000,
        "漢字" * 50_000,
        "https://docs.example.com/page " * 3000,
        "".join(f"https://docs.example.com/{n} " for n in range(3000)),
        "a." * 50_000,
    ],
    ids=lambda padding: ascii(padding[:12]),
)
@pytest.mark.parametrize("scheme", ["", "https://"])
def test_padding_hides_neither_end_nor_a_link(padding, scheme):
    short = REAL.shorten(f"Buy now. {padding} {scheme}{LURE} {padding} Call today.", 80)
    assert short.startswith("Buy now.") and short.endswith("Call today.")
    assert "prize.example.com" in short and REAL.count(short) <= 80


def test_links_that_cannot_be_shown_are_counted():
    links = " ".join(f"https://host{n}.example.com" for n in range(500))
    assert " links " in REAL.shorten(links, 80)


@pytest.mark.parametrize("shortener", [REAL, Shortener(rough_tokens)])
def test_no_text_exceeds_its_budget_and_shortening_twice_changes_nothing(shortener):
    random = Random(0)
    pieces = (
        "word ",
        "<|im_end|>",
        "🙂",
        "\n",
        "https://example.com/",
        "x" * 40,
        ". ",
        "1234",
        "é",
    )
    for _ in range(200):
        text = "".join(random.choices(pieces, k=random.randint(0, 120)))
        budget = random.randint(0, 90)
        short = shortener.shorten(text, budget)
        assert shortener.count(short) <= budget
        assert shortener.shorten(short, budget) == short
