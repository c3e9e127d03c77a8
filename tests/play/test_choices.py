import math
from random import Random

import pytest

from coevo.core import Choice, FreeText, View
from coevo.play.choices import ChoiceTrie
from coevo.play.model_policy import ModelPolicy
from coevo.play.pool import Pool
from tests import tiny

END = 9


def test_the_best_move_is_the_greedy_one_even_where_another_is_likelier():
    trie = ChoiceTrie({"ab": (1, 2, END), "ac": (1, 3, END), "d": (4, 5, 6, END)})
    assert trie.stems == {"ab": (1, 2), "ac": (1, 3), "d": (4,)}
    chances = [[0.3, 0.11], [0.3, 0.09], [0.2]]
    preference = trie.read([list(map(math.log, row)) for row in chances])
    assert preference.best == "ab"
    assert preference.probabilities == pytest.approx({"ab": 0.33, "ac": 0.27, "d": 0.4})


@pytest.mark.parametrize("seed", range(20))
def test_probabilities_sum_to_one_whatever_the_options_share(seed):
    random = Random(seed)
    paths = {(*random.choices(range(2), k=random.randint(1, 4)), END) for _ in range(seed % 6 + 1)}
    trie = ChoiceTrie({str(path): path for path in paths})
    logps = [
        [-50 * Random(str(s[: i + 1])).random() for i in range(len(s))] for s in trie.stems.values()
    ]
    preference = trie.read(logps)
    assert sum(preference.probabilities.values()) == pytest.approx(1)
    assert preference.probabilities[preference.best] > 0


def test_a_move_depends_on_its_view_alone_and_is_computed_once():
    model, passes = tiny.backbone(), []
    legals = (FreeText(6), Choice(("left", "right", "left again")))
    views = [View(None, tiny.turn(f"Go {i % 3}.", legal), i) for i in range(6) for legal in legals]
    policy = ModelPolicy(model, None)
    together = policy.act(views)
    assert together == [ModelPolicy(model, None).act([view])[0] for view in views]
    assert len(set(together[::2])) == 6
    assert set(together[1::2]) <= set(legals[1].options)

    model.base.get_input_embeddings().register_forward_hook(lambda *args: passes.append(1))
    assert policy.act(views[::-1]) == together[::-1]
    assert not passes


def test_a_pool_reuses_a_few_moves_that_the_model_really_wrote():
    pool = Pool(ModelPolicy(tiny.backbone(), None), size=3, seed=0)
    moves = pool.act([View(None, tiny.turn("Go.", FreeText(6)), seed) for seed in range(20)])
    assert len(set(moves)) == 3
