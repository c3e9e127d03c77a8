"""The exact group's objective, as advantages for a policy-gradient loss."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch

from coevo.models.tree import Tokens


@dataclass(frozen=True)
class ExactObjective:
    """With p a move's probability and π = p / Σp over the legal moves, maximise

        Σ π·reward + entropy · H(π) − beta · KL(π ‖ π_ref) + legal_weight · log Σp.

    The last term keeps unconstrained decoding legal; the others ignore Σp.

    Three settings change the path to the optimum, and leave the optimum where it is. At 0, the
    advantages give the objective's own gradient.

    - `explore` is the share of each move's weight that is uniform instead of π. Without it, a
      right move that has become unlikely gets no gradient. With `explore_at="arguments"` it is
      spent only on choices after the first: each action's arguments are learned wherever it could
      be played, and an action is not blamed for arguments that the policy would never give it.
    - `centre` is how much of each move's mean weight over the batch is taken off. That mean only
      shifts how often the move is played, and drowns the part that depends on the prompt.
    - `regret` weighs a flow from π to each move that earns more than π does, by as much as it
      earns more. Where one move is right, that is the gradient of imitating it, so an unlikely one
      gains most. Noisy rewards draw the flow to moves that were only lucky, so it fades to 0.
    """

    entropy: float = 0.0
    legal_weight: float = 0.0
    beta: float = 0.0
    explore: float = 0.0
    centre: float = 0.0
    explore_at: Literal["moves", "arguments"] = "moves"
    regret: float = 0.0

    def advantages(
        self,
        logps_PG: torch.Tensor,
        rewards_PG: torch.Tensor,
        reference_PG: torch.Tensor | None,
        progress: float,
        choices: Sequence[tuple[Tokens, ...]] = (),
    ) -> tuple[torch.Tensor, dict[str, float]]:
        """Weights A for which the mean of A·∇log p over a group is the objective's gradient.

        P counts prompts and G moves. A slot that holds no move has a log-probability of −inf.
        `choices` are each prompt's moves, as tokens. Prompts with equal ones share a centre.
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
        flat = self.explore if self.explore_at == "moves" else 0.0
        mix_PG = (1 - flat) * pi_PG + flat * uniform_PG
        weights_PG = mix_PG * (values_PG - (mix_PG * values_PG).sum(1, keepdim=True))
        if self.explore_at == "arguments":
            for row, moves in enumerate(choices):
                slots = [slot for slot, empty in enumerate(empty_PG[row].tolist()) if not empty]
                later_G = _later_forks(moves, slots, logps_PG[row], values_PG[row])
                weights_PG[row] = weights_PG[row].lerp(later_G, self.explore)
        if self.regret:
            gains_PG = (rewards_PG - expected(rewards_PG)).relu().masked_fill(empty_PG, 0)
            flows_PG = gains_PG - pi_PG * gains_PG.sum(1, keepdim=True)
            weights_PG = weights_PG + self.regret * (1 - progress) * flows_PG
        for choice in dict.fromkeys(choices):
            alike = [row for row, other in enumerate(choices) if other == choice]
            weights_PG[alike] -= self.centre * weights_PG[alike].mean(0)
        weights_PG = weights_PG.masked_fill(empty_PG, 0)
        weights_PG = weights_PG + self.legal_weight * pi_PG
        return logps_PG.size(1) * weights_PG, {name: float(v) for name, v in metrics.items()}


def _later_forks(
    moves: Sequence[Tokens], slots: list[int], logps_G: torch.Tensor, values_G: torch.Tensor
) -> torch.Tensor:
    """Weights that try alike all branches of each fork but the first, and follow π from there.

    A fork counts by the chance of reaching it, once its action is given.
    """
    weights_G = torch.zeros_like(values_G)
    pending = [(action, action) for action in _branches(moves, slots)]
    while pending:
        action, fork = pending.pop()
        reach = (logps_G[fork].logsumexp(0) - logps_G[action].logsumexp(0)).exp()
        branches = _branches(moves, fork)
        shares = [logps_G[branch].softmax(0) for branch in branches]
        worths = [share @ values_G[branch] for share, branch in zip(shares, branches, strict=True)]
        for branch, share, worth in zip(branches, shares, worths, strict=True):
            weights_G[branch] += reach * share * (worth - sum(worths) / len(worths)) / len(worths)
        pending += [(action, branch) for branch in branches]
    return weights_G


def _branches(moves: Sequence[Tokens], slots: list[int]) -> list[list[int]]:
    """The slots, parted at the first token in which their moves differ. One move has none."""
    for tokens in zip(*(moves[slot] for slot in slots), strict=False):
        if len(set(tokens)) > 1:
            branches: dict[int, list[int]] = defaultdict(list)
            for slot, token in zip(slots, tokens, strict=True):
                branches[token].append(slot)
            return list(branches.values())
    return []
