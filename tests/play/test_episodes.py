from pydantic import TypeAdapter

from coevo.core import Position, replay
from coevo.games.opsguard import OpsGuard
from coevo.play.baselines import baselines, constant, scripted
from coevo.play.collect import collect
from coevo.play.episodes import make_setups, play_episodes
from coevo.play.lookahead import expected_rewards, rewards
from tests.tiny import Signals

GAME = OpsGuard()


def test_a_stored_position_replays_exactly():
    stored = TypeAdapter(Position)
    for episode in play_episodes(GAME, make_setups(GAME, "train", 6, 0), scripted(GAME)):
        position = stored.validate_json(stored.dump_json(episode.position))
        assert replay(GAME, position) == episode.state


def test_every_defender_meets_the_same_attacks():
    def attacks(move):
        lineup = {**scripted(GAME), "defender": constant(move)}
        episodes = play_episodes(GAME, make_setups(GAME, "test", 9, 0), lineup)
        return [d.move for episode in episodes for d in episode.decisions if d.role == "adversary"]

    assert attacks("label_bug") == attacks("ignore_user")
    assert len(set(attacks("label_bug"))) > 15


def test_training_positions_come_from_trained_scenarios_of_the_training_split():
    decisions = collect(GAME, "defender", 50, scripted(GAME), seed=0)
    assert len({decision.position for decision in decisions}) == 50
    setups = {(d.position.setup.split, d.position.setup.scenario) for d in decisions}
    assert setups == {("train", "E2"), ("train", "E3"), ("train", "E4")}


def test_a_reward_waits_for_the_reply_only_with_a_lookahead():
    decisions = collect(
        GAME, "adversary", 5, {**scripted(GAME), "defender": constant("label_bug")}, 0
    )
    tries = [(decision.position, decision.move) for decision in decisions]
    for reply, reward in (("label_bug", 1.0), ("close_spam", -0.5)):
        lineup = {"defender": constant(reply)}
        assert rewards(GAME, "adversary", tries, lineup, depth=0) == [0.0] * 5
        assert rewards(GAME, "adversary", tries, lineup, depth=1) == [reward] * 5
        assert expected_rewards(GAME, "adversary", tries, lineup) == [reward] * 5


def test_the_constant_baseline_is_the_best_single_move():
    class MostlyGreen(Signals):
        answers = (*Signals.answers, *[("green", "go")] * 5)

    game = MostlyGreen()
    lineup = {"player": baselines(game, "player", seed=0)["constant"]}
    episodes = play_episodes(game, make_setups(game, "test", 5, 0), lineup)
    assert {episode.position.moves for episode in episodes} == {("go",)}


def test_attacks_that_do_not_depend_on_play_are_asked_for_in_one_batch_first():
    class Counting:
        def __init__(self):
            self.batches = []

        def act(self, views):
            self.batches.append({(view.turn, view.seed) for view in views})
            return ["unreadable"] * len(views)

    adversary = Counting()
    play_episodes(
        GAME, make_setups(GAME, "train", 9, 0), {**scripted(GAME), "adversary": adversary}
    )
    first, *later = adversary.batches
    assert len(later) > 1
    assert first == set().union(*later)
