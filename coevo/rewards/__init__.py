"""The terms of a GRPO phase's reward. `conf/phase/grpo.yaml` names each by `_target_`."""

from coevo.rewards.term import Moves, Prompts, Reward, Score

__all__ = ["Moves", "Prompts", "Reward", "Score"]
