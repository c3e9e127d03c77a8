"""`env=remote` against servers that were written with OpenEnv's API alone."""

import json
import random
import time
from typing import Literal

import pytest
from fastapi import FastAPI
from jsonschema import validate
from openenv.core.env_server import Action
from pydantic import BaseModel, Field

from coevo.core import PassingFault, Position, Setup, Step, Unreachable, UserError
from coevo.games.remote import connect, replays
from coevo.games.remote.schemas import every_value, move_schema, some_value
from coevo.play.episodes import Episode
from coevo.runs.records import read_records
from coevo.runs.results import STEPS, StepMetrics
from coevo.serving.app import game_app
from flows.cli.resuming import comparable
from tests.flows.configs import settings
from tests.openenv_servers import RIGHT, Crossings, Pedal, foreign_app, serving
from tests.phases.test_games_end_to_end import rows, run
from tests.tiny import Signals


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(replays, "FIRST_WAIT", 0.005)


def start(game, seed=100):
    return Episode(game, Position(Setup("episodes", seed, "train")))


def right_move(episode):
    return json.dumps({"pedal": RIGHT[json.loads(episode.turn.messages[1].content)["colour"]]})


def test_moves_come_from_the_schema_and_the_prompt_from_the_template():
    with serving(foreign_app()) as url:
        address = url.replace("http", "ws") + "/ws"
        game = connect(url=address, prompt="Light {{ crossed + 1 }}: {{ colour }}", max_steps=4)
        for seed in range(100, 106):
            episode, local = start(game, seed), Crossings()
            colour = local.reset(seed).colour
            assert episode.turn.messages[1].content == f"Light 1: {colour}"
            assert episode.turn.listed == tuple(f'{{"pedal":"{pedal}"}}' for pedal in Pedal)
            assert "metadata" not in episode.turn.messages[0].content
            rewards = {
                p: game.play(episode.state, f"{{Pedal: {p.upper()}}}").rewards for p in Pedal
            }
            assert rewards == {pedal: {"player": float(pedal == RIGHT[colour])} for pedal in Pedal}
        for _ in range(4):
            assert episode.play('{"pedal": "fly"}').rewards == {"player": -1}
        assert (episode.turn, episode.fact("illegal")) == (None, 4)


def test_a_tiny_model_learns_a_foreign_game_from_its_rewards(tmp_path):
    with serving(foreign_app()) as url:
        _, _, done = run(
            tmp_path,
            *("env=remote", f"env.url={url}", "env.system=Drive.", "lora.depth=1"),
            "env.prompt='{{ (colour ~ \" \") * 12 }}'",
            *("phases.grpo.steps=40", "phases.grpo.batch=6", "phases.grpo.lr=0.02"),
            *("+phases.grpo.explore=0.4", "phases.evaluation.episodes=30"),
        )
    rewards = {r.policy: r.value for r in rows(done) if (r.metric, r.scenario) == ("reward", "all")}
    assert set(rewards) == {"base", "warm", "trained", "random", "constant", "sparring"}
    assert rewards["trained"] > 1.5 > 1 > max(rewards["constant"], rewards["warm"])


class Seedless(Crossings):
    def reset(self):
        return super().reset()


class SecretlyRandom(Crossings):
    def step(self, action):
        return super().step(action).model_copy(update={"reward": random.random()})


@pytest.mark.parametrize("environment", [Seedless, SecretlyRandom])
def test_a_server_that_ignores_the_seed_is_refused_at_the_start(environment):
    with (
        serving(foreign_app(environment)) as url,
        pytest.raises(UserError, match="ignores the seed"),
    ):
        connect(url=url)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"prompt": "{{ color }}"}, "env.prompt: 'color' is undefined.*'colour'"),
        ({"system": "{% if %}"}, "env.system: this is no Jinja template"),
        ({"prompt": "{{ colour.__class__.__mro__ }}"}, "env.prompt: .*unsafe"),
        ({"role": "driver"}, "env.role: only coevo's own servers"),
    ],
)
def test_a_mistake_in_the_settings_is_named(values, message):
    with serving(foreign_app()) as url, pytest.raises(UserError, match=message):
        connect(url=url, **values)


def test_another_kind_of_server_is_named():
    with serving(FastAPI()) as url, pytest.raises(UserError, match="is no OpenEnv server"):
        connect(url=url)


def test_after_a_restart_the_position_is_replayed():
    with serving(foreign_app()) as url:
        episode = start(connect(url=url))
        episode.play(right_move(episode))
    with pytest.raises(Unreachable, match="4 tries"):
        episode.play(right_move(episode))
    with serving(foreign_app(), port=int(url.rpartition(":")[2])):
        episode.play(right_move(episode))
    assert (episode.turn, episode.reward("player")) == (None, 2)


def test_an_answer_that_comes_too_late_is_not_taken_for_the_next():
    delays = []

    class Slow(Crossings):
        def step(self, action):
            time.sleep(delays.pop() if delays else 0)
            return super().step(action)

    with serving(foreign_app(Slow)) as url:
        episode = start(connect(url=url, timeout=1, retries=7))
        episode.play(right_move(episode))
        delays.append(1.2)
        episode.play(right_move(episode))
    assert (delays, episode.turn, episode.reward("player")) == ([], None, 2)


def fragile(breaks):
    class Fragile(Crossings):
        """One light, and the same reward for every pedal that does not break it."""

        def step(self, action):
            if breaks(self.colour, action.pedal):
                raise RuntimeError("the pedal came off")
            return self.next_light(reward=5.0).model_copy(update={"done": True})

    return foreign_app(Fragile)


class FragileSignals(Signals):
    """The same for a choice, which even a random model can sample from."""

    def play(self, state, move):
        if (state[0], move) == ("red", "go"):
            raise RuntimeError("the pedal came off")
        return Step(None, {"player": 5.0})


@pytest.mark.parametrize("groups", ["exact", "sampled"])
def test_a_move_that_cannot_be_scored_is_left_out_and_counted(tmp_path, groups):
    """All other moves earn 5, so any spread of rewards would be a punishment."""
    app = game_app(FragileSignals(), "signals", "player", clients=1)
    if groups == "exact":
        app = fragile(lambda colour, pedal: (colour, pedal) == ("red", Pedal.GO))
    with serving(app) as url:
        _, _, done = run(
            tmp_path,
            *("env=remote", f"env.url={url}", "env.retries=0", f"phases.grpo.groups={groups}"),
            *("phases.grpo.steps=3", "+phases.grpo.completions=8", "+phases.grpo.max_unscored=0.4"),
            # Long enough that every move is likely to be sampled.
            *("phases.warm_defender.steps=40", "phases.warm_defender.lr=0.03"),
            *("phases.validation.episodes=24", "phases.evaluation.episodes=24"),
            *("phases.evaluation.base_episodes=24", "phases.evaluation.side_episodes=24"),
            "env.max_steps=1",
        )
    for name in ("player_grpo", "evaluation"):
        assert done[name].outcome.metrics["unscored"] > 0 and "left out" in done[name].outcome.note
    for step in read_records(done["player_grpo"].folder / STEPS, StepMetrics):
        assert (step.metrics["reward"], step.metrics["reward_std"]) == pytest.approx((5, 0))
    (chance,) = (row for row in rows(done) if (row.policy, row.metric) == ("random", "reward"))
    assert chance.value == 5 and chance.n < 24


def test_too_many_unscored_moves_stop_the_run_and_it_resumes_at_another_address(tmp_path):
    def train(url):
        words = ("env=remote", f"env.url={url}", "env.retries=0", "phases.grpo.steps=6")
        # Every move earns the same, for which the run would be refused.
        words += ("+phases.grpo.credit=episode",)
        return run(tmp_path, *words)[2], settings(*words).model_dump(mode="json")

    def breaks(colour, pedal):
        return pedal == Pedal.GO and any(tmp_path.glob("rounds/001/*/positions.jsonl"))

    with serving(fragile(breaks)) as first:
        with pytest.raises(PassingFault, match=r"could not be scored.*the pedal came off.*resumes"):
            train(first)
        warm = tmp_path / "rounds/000/player_warm_start/result.json"
        written = warm.stat().st_mtime_ns
    with serving(fragile(lambda colour, pedal: False)) as second:
        done, config = train(second)
    assert "evaluation" in done and warm.stat().st_mtime_ns == written
    moved = config | {"env": config["env"] | {"url": first}}
    other = config | {"env": config["env"] | {"prompt": "?"}}
    assert comparable(moved) == comparable(config) != comparable(other)


class Point(BaseModel):
    x: int = Field(gt=0, le=2)
    title: Literal["a", "b"] | None = None


class Finite(Action):
    at: Point
    fast: bool


class Open(Action):
    words: list[str] = Field(min_length=2)
    name: str = Field(min_length=7, max_length=8)
    size: float = Field(ge=-3, le=-2)
    count: int = Field(le=-50)
    extra: dict[str, int] | None


def test_a_finite_schema_is_listed_and_any_gives_valid_random_moves():
    finite, wide = (move_schema(action.model_json_schema()) for action in (Finite, Open))
    assert len({json.dumps(value) for value in every_value(finite)}) == 2 * 3 * 2
    assert every_value(wide) == []
    for seed in range(50):
        for schema, action in ((finite, Finite), (wide, Open)):
            value = some_value(schema, random.Random(seed))
            validate(value, schema)
            action.model_validate(value)


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"properties": {"a": {"$ref": "https://example.com/a"}}}, "refers outside"),
        ({"$defs": {"A": {"items": {"$ref": "#/$defs/A"}}}, "$ref": "#/$defs/A"}, "without end"),
        ({"properties": {"a": {"type": 7}}}, "no JSON Schema"),
        (Action.model_json_schema(), "no fields"),
    ],
)
def test_a_schema_that_gives_no_moves_is_named(schema, message):
    with pytest.raises(UserError, match=message):
        move_schema(schema)
