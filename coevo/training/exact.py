"""The exact group's objective, as advantages for a policy-gradient loss."""

from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class ExactObjective:
    """With p a move's probability and π = p / Σp over the legal moves, maximise

        Σ π·reward + entropy · H(π) − beta · KL(π ‖ π_ref) + legal_weight · log Σp.

    The last term keeps unconstrained decoding legal; the others ignore Σp.
    """

    entropy: float = 0.0
    legal_weight: float = 0.0
    beta: float = 0.0

    def advantages(
        self,
        logps_PG: torch.Tensor,
        rewards_PG: torch.Tensor,
        reference_PG: torch.Tensor | None,
        progress: float,
    ) -> tuple[torch.Tensor, dict[str, float]]:
        """Weights A for which the mean of A·∇log p over a group is the objective's gradient.

        P counts prompts and G moves. A slot that holds no move has a log-probability of −inf.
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
        weights_PG = pi_PG * (values_PG - expected(values_PG) + self.legal_weight)
        return logps_PG.size(1) * weights_PG, {name: float(v) for name, v in metrics.items()}
