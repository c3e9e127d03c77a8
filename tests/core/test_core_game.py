import pytest
from pydantic import ValidationError

from coevo.core import Position, Settings, Setup, Step, UserError, load_game, replay


class Transcript:
    def start(self, setup):
        return setup.scenario

    def play(self, state, move):
        return Step(f"{state} {move}")


class Knobs(Settings):
    rate: float = 0.5


def test_replay_plays_the_moves_in_order():
    start = Position(Setup("s", 0, "train"))
    assert replay(Transcript(), start.after("a").after("b")) == "s a b"
    assert replay(Transcript(), start) == "s"


def test_load_game_passes_settings_as_keywords():
    assert load_game("types.SimpleNamespace", {"size": 3}).size == 3


@pytest.mark.parametrize("path", ["no_such_module.Game", "coevo.core.NoSuchGame", "a b", ""])
def test_a_bad_import_path_is_a_user_error(path):
    with pytest.raises(UserError, match=r"env\.game"):
        load_game(path, {})


@pytest.mark.parametrize("values", [{"rat": 1}, {"rate": float("nan")}, {"rate": float("inf")}])
def test_settings_refuse_typos_and_non_finite_numbers(values):
    with pytest.raises(ValidationError):
        Knobs(**values)


def test_settings_are_frozen():
    with pytest.raises(ValidationError):
        Knobs().rate = 1
