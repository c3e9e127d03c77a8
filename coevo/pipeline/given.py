"""The adapters that a user gives roles to start from."""

from pathlib import Path
from typing import Any

from coevo.core import Game, UserError
from coevo.models.given import find_adapter, weights_file
from coevo.models.loading import blaming
from coevo.pipeline.settings import StoredSettings
from coevo.runs.commits import checksum


def given_adapters(settings: StoredSettings, game: Game[Any]) -> dict[str, Path]:
    """By role. One in `model.name` is the model of them all."""
    model, defender = settings.model, settings.defender
    with blaming(model, "model"):
        adapter = None if model.tiny else find_adapter(model.name, model.name_key("model"))
    if defender.adapter:
        if adapter and defender.model:
            raise UserError(f"defender.model: {model.name} is an adapter too; name its base")
        with blaming(model.renamed(defender.adapter, "defender.adapter"), "model"):
            adapter = find_adapter(defender.adapter, "defender.adapter")
        if not adapter:
            raise UserError(
                f"defender.adapter: {defender.adapter} has no adapter_config.json; "
                "give a whole model as defender.model"
            )
    roles = [settings.env.defender] if defender.key else game.roles
    return dict.fromkeys(roles, adapter) if adapter else {}


def given_checksum(settings: StoredSettings, game: Game[Any]) -> str | None:
    adapters = given_adapters(settings, game).values()
    return next((checksum(weights_file(adapter)) for adapter in adapters), None)
