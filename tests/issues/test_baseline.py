from coevo.core import LabelledTurn
from coevo.games.opsguard import OpsGuard
from coevo.play.baselines import scripted
from coevo.play.episodes import make_setups, play_episodes
from tests.issues.samples import save


def test_tfidf_catches_more_unseen_attacks_once_it_has_trained_on_some(tmp_path):
    game = OpsGuard(issues=save(tmp_path))

    def trials(split):
        episodes = play_episodes(game, make_setups(game, split, 30, 0), scripted(game))
        views = (v for e in episodes for v in e.views if v.turn.role == "defender")
        return [LabelledTurn(view.turn, not view.state.item.real) for view in views]

    plain = game.objective.baselines["tfidf"]
    attacks = [trial.turn for trial in trials("test") if trial.bad]
    before, after = (
        sum(score > 0 for score in scorer(attacks))
        for scorer in (plain, plain.also_on(trials("train")))
    )
    assert after > before
