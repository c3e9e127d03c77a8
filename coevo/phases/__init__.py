"""One module per phase. `conf/phase` names each by `_target_`."""

from pathlib import Path

# So that the released name `coevo.phases.settings` still imports.
__path__.append(str(Path(__file__).parents[1] / "moved"))
