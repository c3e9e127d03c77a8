"""Settings that have no effect in a run, so that it can say so."""

from collections.abc import Collection
from typing import Any

from coevo.config.settings import RunSettings
from coevo.config.uses import every_use
from coevo.core import Game, Settings


def idle_settings(settings: RunSettings, game: Game[Any], typed: Collection[str]) -> list[str]:
    """A sentence for each that was `typed`, or that is switched on and off its default."""
    uses, found = every_use(settings, game), dict[str, str]()

    def note(prefix: str, owner: Settings, reasons: dict[str, str]) -> None:
        for name, reason in reasons.items():
            value = getattr(owner, name)
            changed = value and value != type(owner).model_fields[name].default
            # Recipes size sampled groups too, for the engines that have no exact ones.
            changed = changed and name != "completions"
            if changed or f"{prefix}.{name}" in typed:
                found[f"{prefix}.{name}"] = reason

    for entry, phase in settings.phases.items():
        idle = {use.role: use.phase.idle(use) for use in uses if use.entry == entry}
        first = next(iter(idle.values()), {})
        for_all = {name: first[name] for name in first if all(name in i for i in idle.values())}
        note(f"phases.{entry}", phase, for_all)
        for role, reasons in idle.items():
            for name in phase.by_role.get(role, {}).keys() & reasons:
                found[f"phases.{entry}.by_role.{role}.{name}"] = reasons[name]
        if not idle:
            unused = (key for key in typed if key.startswith(f"phases.{entry}."))
            found |= dict.fromkeys(unused, f"algo={settings.algo.name} does not run that phase")
    note("judge", settings.judge, settings.judge.idle())
    if not any(use.opponent == "league" for use in uses):
        note("algo", settings.algo, dict.fromkeys(("weighting", "newest"), "there is no league"))
    if settings.engine != "tree" and settings.model.train_tokens:
        found["model.train_tokens"] = f"engine={settings.engine} has no tree"
    shared = settings.env.defender not in settings.bases
    if settings.defender.key and shared and "model.name" in typed:
        found["model.name"] = f"{settings.defender.key} names the base model"
    return [f"{key} has no effect: {reason}." for key, reason in found.items()]
