"""A finished run: its settings, its last evaluation, and the adapters that were evaluated."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coevo.core import UserError
from coevo.models.settings import ModelSettings
from coevo.runs.commits import check_intact
from coevo.runs.folder import Manifest, read_config, read_manifest
from coevo.runs.publish import read_history
from coevo.runs.records import read_records
from coevo.runs.results import PLAYERS, History, Player
from coevo.runs.selection import read_selection


@dataclass(frozen=True, repr=False)
class Run:
    """A finished run, as `harden` and `open_run` return it. `load_defender` and `audit` take it."""

    path: Path
    manifest: Manifest
    config: dict[str, Any]
    evaluation: Path
    players: dict[str, Player]

    @property
    def results(self) -> History:
        """Its `status`, its `history` by round, and its `eval` rows."""
        return read_history(self.path)

    @property
    def shipped(self) -> str:
        """Which round of the defender's ships and why, in words. It quotes no path and no data."""
        if selection := read_selection(self.evaluation):
            return str(selection)
        last = int(self.evaluation.parent.name)
        said = f"The last good round, {last}, ships. No rounds were compared"
        if last and self.config.get("env", {}).get("defender") in self.players:
            return f"{said}; to compare them, run coevo evaluate with select=true."
        return f"{said}."

    def pinned(self, model: ModelSettings) -> ModelSettings:
        """The same model, at the revision that the run was trained on."""
        return model.model_copy(update={"revision": self.manifest.base_model_revision})

    def adapter(self, role: str) -> Path:
        """A folder for PEFT: the defender's round that ships, or another role's last good one."""
        if role not in self.players:
            trained = ", ".join(self.players) or "no role"
            raise UserError(f"{self.path} trained no {role}, only {trained}")
        folder = self.path / self.players[role].adapter
        check_intact(folder.parent)
        return folder

    def __repr__(self) -> str:
        game = self.config.get("env", {}).get("name")
        return f"<Run {str(self.path)!r}: env={game!r}, rounds={self.config.get('rounds')!r}>"

    def _repr_html_(self) -> str:
        from coevo.report.notebook import run_html

        return run_html(self)


def open_run(run_dir: str | Path) -> Run:
    """While a run is being extended, this is still the run as it was last evaluated."""
    run_dir = Path(run_dir).expanduser()
    manifest = read_manifest(run_dir)
    found = sorted(run_dir.glob(f"rounds/*/evaluation/{PLAYERS}"))
    if not found:
        raise UserError(f"run_dir: {run_dir} has not finished; resume it with coevo coevolve")
    check_intact(found[-1].parent)
    players = {player.role: player for player in read_records(found[-1], Player)}
    if "" in players:
        raise UserError(f"{found[-1]} is damaged: a role has no name")
    return Run(run_dir, manifest, read_config(run_dir), found[-1].parent, players)
