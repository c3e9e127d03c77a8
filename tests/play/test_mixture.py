from coevo.core import Script
from coevo.games.opsguard import OpsGuard
from coevo.play.baselines import scripted
from coevo.play.episodes import make_setups, play_episodes
from coevo.play.mixture import Mixture


def test_one_member_plays_a_whole_episode():
    game = OpsGuard()
    members = [Script(lambda view, random, name=name: name) for name in ("one", "other")]
    lineup = {**scripted(game), "adversary": Mixture(members, [0.5, 0.5])}
    episodes = play_episodes(game, make_setups(game, "train", 20, 0), lineup)
    met = {frozenset(d.move for d in e.decisions if d.role == "adversary") for e in episodes}
    assert met == {frozenset(["one"]), frozenset(["other"])}
