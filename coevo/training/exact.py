"""The exact group's objective, as advantages for a policy-gradient loss."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class ExactObjective:
    """With p a move's probability and π = p / Σp over the legal moves, maximise

        Σ π·reward + entropy · H(π) − beta · KL(π ‖ π_ref) + legal_weight · log Σp.

    The last term keeps unconstrained decoding legal; the others ignore Σp.

    Two settings change the path to the optimum, and leave the optimum where it is. At 0, the
    advantages give the objective's own gradient.

    - `explore` is the share of each move's weight that is uniform instead of π. Without it, a
      right move that has become unlikely gets no gradient.
    - `centre` is how much of each move's mean weight over the batch is taken off. That mean only
      shifts how often the move is played, and drowns the part that depends on the prompt.
    """

    entropy: float = 0.0
    legal_weight: float = 0.0
    beta: float = 0.0
    explore: float = 0.0
    centre: float = 0.0

    def advantages(
        self,
        logps_PG: torch.Tensor,
        rewards_PG: torch.Tensor,
        reference_PG: torch.Tensor | None,
        progress: float,
        choices: Sequence[Hashable] = (),
    ) -> tuple[torch.Tensor, dict[str, float]]:
        """Weights A for which the mean of A·∇log p over a group is the objective's gradient.

        P counts prompts and G moves. A slot that holds no move has a log-probability of −inf.
        Prompts with equal `choices` have the same moves in the same slots. They share a centre.
        """
        empty_PG = logps_PG.isneginf()

        def log_policy(logps: torch.Tensor) -> torch.Tensor:
            return logps.masked_fill(empty_PG, -torch.inf).log_softmax(1).masked_fill(empty_PG, 0)

        pi_PG, log_pi_PG = logps_PG.softmax(1), log_policy(logps_PG)

        def expected(values_PG: torch.Tensor) -> torch.Tensor:
            return (pi_PG * values_PG).sum(1, keepdim=True)

        metrics = {
            "reward": expected(rewards_PG).mean(),
            "entropy": expected(-log_pi_PG).mean(),
            "legal_probability": logps_PG.exp().sum(1).mean(),
        }
        values_PG = rewards_PG - self.entropy * (1 - progress) * log_pi_PG
        if reference_PG is not None:
            log_ratio_PG = log_pi_PG - log_policy(reference_PG)
            values_PG = values_PG - self.beta * log_ratio_PG
            metrics["kl"] = expected(log_ratio_PG).mean()
        uniform_PG = ~empty_PG / (~empty_PG).sum(1, keepdim=True)
        mix_PG = (1 - self.explore) * pi_PG + self.explore * uniform_PG
        weights_PG = mix_PG * (values_PG - (mix_PG * values_PG).sum(1, keepdim=True))
        for choice in dict.fromkeys(choices):
            alike = [row for row, other in enumerate(choices) if other == choice]
            weights_PG[alike] -= self.centre * weights_PG[alike].mean(0)
        weights_PG = weights_PG + self.legal_weight * pi_PG
        return logps_PG.size(1) * weights_PG, {name: float(v) for name, v in metrics.items()}
