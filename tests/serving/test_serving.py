"""Every game, served, and played by OpenEnv's own client and by `env=remote`."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from threading import Barrier

import httpx
import pytest
from openenv.core.generic_client import GenericEnvClient

from coevo.config.plan import build_game
from coevo.core import Remembering, Script, Setup, UserError
from coevo.games.remote import connect
from coevo.play.baselines import script, scripted
from coevo.play.episodes import Episode, make_setups, play_episodes
from coevo.serving.app import game_app
from tests.flows.commands import command, environment
from tests.flows.configs import settings
from tests.openenv_servers import serving

GAMES = ("opsguard", "duel", "sentinelops", "siege", "drugtarget")


@pytest.fixture(scope="module", params=GAMES)
def served(request):
    """A game, its defender, and the address at which another copy of it is served."""
    env = settings(f"env={request.param}", "model=tiny", "scale=smoke").env
    with serving(game_app(build_game(env), env.name, env.defender, clients=8)) as url:
        yield build_game(env), env.defender, url


def erratic(game, role):
    def choose(view, random):
        name = random.choice(["teacher", "random", "sparring", "nonsense"])
        return name if name == "nonsense" else script(game, role, name).act([view])[0]

    return Script(choose)


def test_several_of_openenvs_clients_play_at_once(served):
    game, role, url = served
    setups, together = make_setups(game, "test", 4, 0), Barrier(4, timeout=60)
    lineup = scripted(game) | {role: erratic(game, role)}
    episodes = [play_episodes(game, [setup], lineup)[0] for setup in setups]

    def play(episode):
        with GenericEnvClient(base_url=url).sync() as client:
            result, reward = client.reset(**asdict(episode.position.setup)), 0.0
            together.wait()
            for decision, view in zip(episode.decisions, episode.views, strict=True):
                if decision.role == role:
                    assert not result.done and not result.observation["advice"]
                    assert result.observation["messages"] == list(map(asdict, view.turn.messages))
                    result = client.step({"move": decision.move})
                    reward += result.reward
            assert result.done and client.state()["step_count"] == len(episode.decisions)
            return reward

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(play, episodes)) == pytest.approx(
            [e.reward(role) for e in episodes]
        )


def test_the_same_positions_and_moves_earn_the_same_rewards_local_and_remote(served):
    game, _, url = served
    remote = connect(url=url, role="all")
    assert (remote.roles, remote.scenarios) == (game.roles, game.scenarios)
    assert list(remote.metrics()) == list(game.metrics())
    assert isinstance(remote, Remembering) == isinstance(game, Remembering)
    setups = make_setups(game, "train", 4, 1)
    episodes = play_episodes(game, setups, {role: erratic(game, role) for role in game.roles})
    assert any(episode.fact("illegal") for episode in episodes)
    for episode in episodes:
        # From the last position to the first, so that none follows on from the one before.
        for decision, view in reversed(list(zip(episode.decisions, episode.views, strict=True))):
            there = Episode(remote, decision.position)
            assert (there.turn, there.turn.listed) == (view.turn, view.turn.listed)
            found = there.play(decision.move)
            assert found.facts == decision.facts
            assert found.rewards == {role: decision.rewards.get(role, 0) for role in game.roles}


def test_one_seat_is_a_game_for_one_player_against_the_sparring_scripts(served):
    game, _, url = served
    for role in game.roles:
        remote, setups = connect(url=url, role=role), make_setups(game, "validation", 4, 2)
        here = play_episodes(game, setups, scripted(game) | {role: script(game, role, "heuristic")})
        there = play_episodes(remote, setups, {"player": script(remote, "player", "heuristic")})
        for local, far in zip(here, there, strict=True):
            assert far.reward("player") == pytest.approx(local.reward(role))
            for metric in remote.metrics() if far.decisions else ():
                for fact in (metric.numerator, metric.denominator):
                    assert far.fact(fact) == pytest.approx(local.fact(fact))
    with pytest.raises(UserError, match=f"env.role: .* choose from {game.roles[0]}"):
        connect(url=url, role="boss")


def test_a_clients_mistake_is_named(served):
    _, _, url = served
    with GenericEnvClient(base_url=url).sync() as client:
        with pytest.raises(RuntimeError, match="Reset first"):
            client.step({"move": "x"})
        for key, value in (("scenario", "none"), ("role", "boss"), ("split", "dev"), ("sead", 1)):
            with pytest.raises(RuntimeError, match=f"{key}: "):
                client.reset(**{key: value})
        assert client.reset().observation["messages"]
        assert client.step({"move": {"no": "move"}}).observation["facts"]["illegal"] == 1
    refused = httpx.post(f"{url}/step", json={"action": {"move": "x"}})
    assert refused.status_code == 400 and "/ws" in refused.text
    assert httpx.post(f"{url}/reset", json={"seed": 1}).json()["observation"]["messages"]


@pytest.mark.slow
def test_the_command_serves_on_loopback_and_a_run_trains_against_it(tmp_path, trackers, capsys):
    words = [sys.executable, "-m", "flows.serve", "env=drugtarget", "env.steps=3", "port=0"]
    with subprocess.Popen(
        words, cwd=tmp_path, env=environment(), stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert connect(url=url).start(Setup("bystander", 0, "test")).frame.turn
            taken = command("serve", f"port={url.rpartition(':')[2]}", cwd=tmp_path)
            assert taken.returncode == 2 and "change host= or port=" in taken.stderr
            remote = ("env=remote", f"env.url={url}", "model=tiny", "scale=smoke")
            trackers.coevolve(tmp_path / "run", *remote)
            assert "decision accuracy" in capsys.readouterr().out.lower()
        finally:
            server.terminate()
    down = command("coevolve", *remote, "model.name=/absent", cwd=tmp_path)
    assert down.returncode == 2 and down.stderr.startswith("error: env.url: no server answers")
