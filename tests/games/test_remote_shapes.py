"""`env=remote` against the shapes of OpenEnv's own example servers."""

import json
from dataclasses import replace

import pytest
from pydantic import BaseModel

from coevo.core import JsonMove, UserError
from coevo.games.remote import connect
from coevo.games.remote.schemas import every_value, move_schema, narrowed
from coevo.models.chat import Chat
from coevo.play.baselines import scripted
from coevo.play.episodes import make_setups, play_episodes
from coevo.play.lookahead import Sampling
from coevo.play.model_policy import ModelPolicy
from coevo.play.reward_timing import reward_timing
from flows.coevolve import coevolve
from tests import families, tiny
from tests import openenv_shapes as shapes
from tests.games.test_remote import start
from tests.openenv_servers import serving
from tests.openenv_shapes import STEPS


def test_episodes_that_only_go_forward_are_not_replayed_and_a_dry_run_sends_little():
    with serving(shapes.app(shapes.LongCorridor)) as url:
        game = connect(url=url)
        STEPS.clear()
        play_episodes(game, make_setups(game, "test", 5, 0), scripted(game))
        assert STEPS["sent"] == 5 * 41
        coevolve(["env=remote", f"env.url={url}", "dry_run=true"])
        assert STEPS["sent"] < 1500 and reward_timing(game, "player").late


def test_a_refused_move_is_illegal_and_is_not_retried():
    with serving(shapes.app(shapes.Maze)) as url:
        episode = start(connect(url=url))
        STEPS.clear()
        refused = episode.play('{"way": "left"}')
        assert (refused.rewards, refused.facts["illegal"], STEPS["refused"]) == (
            {"player": -1},
            1,
            1,
        )
        episode.play('{"way": "right"}')
        assert json.loads(episode.turn.messages[-1].content)["at"] == 1


def test_legal_actions_are_a_turns_only_moves():
    with serving(shapes.app(shapes.Columns)) as url:
        episode = start(game := connect(url=url))
        episode.play('{"column": 2}')
        assert episode.turn.listed == tuple(f'{{"column":{n}}}' for n in (0, 1, 3))
        assert episode.play('{"column": 2}').facts["illegal"]
        played = play_episodes(game, make_setups(game, "test", 4, 0), scripted(game))
        assert [e.reward("player") for e in played] == [6] * 4
    whole = [{"column": 1, "note": "a"}, {"column": 2, "note": "b"}]
    assert every_value(narrowed(move_schema(shapes.Drop.model_json_schema()), whole)) == whole


def test_mcp_tools_are_played_as_tool_calls():
    with serving(shapes.app(shapes.PayingEcho)) as url:
        episode = start(connect(url=url))
        assert [(t.name, t.description, t.required) for t in episode.turn.tools] == [
            ("echo", "Say it back.", ["message"])
        ]
        assert episode.play('call echo {"message":"hi"}\ncall shout {}').rewards == {"player": 1}
        said, failed = (message.content for message in episode.turn.messages[-2:])
        assert said == "You said hi" and failed.startswith("Error: ")
        assert episode.play("").facts["illegal"] and episode.turn
        episode.play("Done.")
        assert episode.turn is None


def test_a_server_that_never_pays_is_refused():
    with serving(shapes.app(shapes.Echo)) as url, pytest.raises(UserError, match="no group would"):
        coevolve(["env=remote", f"env.url={url}", "dry_run=true"])


def test_schemas_keep_their_own_definitions():
    def model(kind):
        inner = type("Inner", (BaseModel,), {"__annotations__": {"value": kind}})
        return type(
            "Outer", (BaseModel,), {"__annotations__": {"inner": inner}}
        ).model_json_schema()

    legal = JsonMove.any_of(model(int), model(bool), max_tokens=9)
    read = [legal.read(json.dumps({"inner": {"value": value}})) for value in (3, True, "x")]
    assert read == [{"inner": {"value": 3}}, {"inner": {"value": True}}, None]
    assert Chat(families.tokenizer()).grammars[legal.schema]
    nested = move_schema({"type": "object", "properties": {"outer": model(bool)}})
    assert every_value(nested)[0] == {"outer": {"inner": {"value": True}}}


def test_a_learner_that_plays_on_explores_a_servers_listed_moves():
    with serving(shapes.app(shapes.Corridor)) as url:
        view = start(connect(url=url)).view()
    learner = Sampling(ModelPolicy(tiny.backbone(), None))
    assert set(learner.act([replace(view, seed=seed) for seed in range(40)])) == {*view.turn.listed}
