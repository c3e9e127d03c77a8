"""Policy-gradient training on groups of moves."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from sys import maxsize
from typing import Any

from datasets import Dataset
from trl.trainer.grpo_config import GRPOConfig

from coevo.core import Turn
from coevo.models.backbone import Backbone
from coevo.models.classifier import Classifier
from coevo.training import classifying
from coevo.training.exact import ExactObjective
from coevo.training.loop import Training
from coevo.training.rollouts import Rollouts
from coevo.training.scoring import Reward, Scores
from coevo.training.settings import GrpoSettings
from coevo.training.trl_bridge import ExactGRPOTrainer, PlainGRPOTrainer, TreeGRPOTrainer


def exact_group_size(
    backbone: Backbone | Classifier, settings: GrpoSettings, turns: Sequence[Turn]
) -> int:
    """The most listed moves of any turn, or 0 where groups are sampled, by choice or by need."""
    sizes = [len(turn.listed) for turn in turns]
    if isinstance(backbone, Classifier):
        return max(sizes)
    possible = backbone.tree is not None and all(sizes)
    return max(2, *sizes) if possible and settings.groups == "exact" else 0


def train_grpo(
    training: Training,
    settings: GrpoSettings,
    turns: Sequence[Turn],
    reward: Reward | Mapping[str, Reward],
) -> None:
    """`reward` scores moves, each given with the index of the turn that it answers.

    Several rewards are summed, and each is logged by name. Turns are trained on in the order given.
    """
    if len(turns) < settings.batch:
        raise ValueError(f"{len(turns)} turns do not fill a batch of {settings.batch}")
    named = reward if isinstance(reward, Mapping) else {"game": reward}
    objective = ExactObjective(
        settings.entropy,
        settings.legal_weight,
        settings.beta,
        settings.explore,
        settings.centre,
        settings.explore_at,
        settings.regret,
    )
    if isinstance(backbone := training.backbone, Classifier):
        return classifying.reinforce(training, settings, turns, named, objective)
    chat = backbone.chat
    exact_size = exact_group_size(backbone, settings, turns)
    size = exact_size or settings.completions
    scores = Scores(named, lambda row, completion: chat.read(turns[row], completion))
    prompts = [chat.turn_prompt(turn) for turn in turns]
    longest = max(map(chat.max_tokens, {turn.legal for turn in turns}))
    # Plain TRL holds every row's activations, so it takes its groups one at a time. TRL then
    # sizes vLLM's `max_num_seqs` to that group.
    own = settings.batch // training.world.size
    together = own if backbone.tree else 1
    arguments: dict[str, Any] = training.arguments(settings) | {
        "per_device_train_batch_size": together * size,
        "gradient_accumulation_steps": settings.accumulate * own // together,
    }
    if settings.use_vllm:
        arguments |= {
            "use_vllm": True,
            "vllm_mode": "colocate",
            "vllm_gpu_memory_utilization": settings.vllm_memory,
            # vLLM would set aside room for the model's whole window.
            "vllm_max_model_length": min(max(map(len, prompts)) + longest, chat.window or maxsize),
        }
    config = GRPOConfig(
        **arguments,
        # A generation per micro-batch keeps TRL's shuffle from splitting a group.
        steps_per_generation=1,
        num_generations=size,
        max_completion_length=longest,
        beta=settings.beta,
        loss_type=settings.loss,
        shuffle_dataset=False,
        scale_rewards="none",
        # `gather_for_play` has done so by then.
        ds3_gather_for_generation=False,
    )
    trainer: Callable[..., Any] = partial(PlainGRPOTrainer, prompts)
    if tree := training.tree:
        rollouts = Rollouts(
            tree,
            chat,
            turns,
            size,
            training.seed,
            training.scored,
            backbone.evaluating,
            settings.whole_moves,
        )
        trainer = partial(TreeGRPOTrainer, rollouts.sampled)
        if exact_size:
            scores = Scores(named, rollouts.move)
            trainer = partial(ExactGRPOTrainer, objective, scores, training.world, rollouts.exact)
    rows = [{"prompt": str(row), "row": row} for row in range(len(turns))]
    dataset, functions = Dataset.from_list(rows), scores.for_trl()
    training.run(trainer, settings, args=config, reward_funcs=functions, train_dataset=dataset)
