"""How a guard reads a text, and a guard that runs on ONNX Runtime.

coevo trains and attacks with this same reading. The package imports nothing else of coevo, so
`runtime/` can install it alone, without torch.
"""

from coevo_guard.guard import Guard, GuardError, Verdict

__all__ = ["Guard", "GuardError", "Verdict"]
