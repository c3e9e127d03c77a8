"""Centring of sampled groups: the counterpart of `ExactObjective.centre`."""

from collections.abc import Sequence

import torch


def centred(advantages_PG: torch.Tensor, kinds: Sequence[str], share: float) -> torch.Tensor:
    """Less `share` of what the kind of each move explains, whatever its prompt.

    P counts prompts and G samples; `kinds` has one for each, row by row. What is taken off is a
    least-squares fit within groups, so a group still sums to 0, and one of a single kind is kept.
    """
    names = list(dict.fromkeys(kinds))
    marks_PGK = torch.eye(len(names))[list(map(names.index, kinds))].view(*advantages_PG.shape, -1)
    design_NK = (marks_PGK - marks_PGK.mean(1, keepdim=True)).flatten(0, 1).to(advantages_PG)
    fitted_N = design_NK @ torch.linalg.pinv(design_NK, atol=1e-4) @ advantages_PG.flatten()
    return advantages_PG - share * torch.as_tensor(fitted_N).view_as(advantages_PG)
