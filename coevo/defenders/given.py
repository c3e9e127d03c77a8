"""A user's own model or adapter, which a run starts from or an audit attacks as it came."""

from pathlib import Path
from typing import Any

from coevo.config.settings import StoredSettings
from coevo.core import Game, UserError
from coevo.models.classifier import is_classifier, revision_of
from coevo.models.given import find_adapter, weights_file
from coevo.models.loading import explain_load_errors
from coevo.models.settings import DefenderSettings, ModelSettings
from coevo.runs.commits import checksum


def given_adapters(settings: StoredSettings, game: Game[Any]) -> dict[str, Path]:
    """By role. An adapter in `model.name` belongs to every role that shares that model."""
    own = settings.env.defender if settings.defender.key else None
    shares_the_defenders = own and own not in settings.bases
    roles = (r for r in game.roles if r == own or r in settings.bases or not shares_the_defenders)
    found = {
        role: given_adapter(
            *settings.base_of(role),
            settings.defender if role == own else DefenderSettings(),
            role in settings.bases,
        )
        for role in roles
    }
    return {role: adapter for role, adapter in found.items() if adapter}


def given_adapter(
    model: ModelSettings, key: str, defender: DefenderSettings, may_classify: bool
) -> Path | None:
    """The adapter that `defender` names, or that `model` is. `key` is the latter's setting."""
    if may_classify and is_classifier(model, key):
        if defender.model and defender.adapter:
            raise UserError(
                "defender.adapter: a classifier's adapter names its base; drop defender.model"
            )
        # Its adapter is merged into it as it loads.
        return None
    with explain_load_errors(model, key):
        adapter = None if model.tiny else find_adapter(model.name, model.name_key(key))
    if defender.adapter:
        if adapter and defender.model:
            raise UserError(f"defender.model: {model.name} is an adapter too; name its base")
        with explain_load_errors(model.renamed(defender.adapter, "defender.adapter"), key):
            adapter = find_adapter(defender.adapter, "defender.adapter")
        if not adapter:
            raise UserError(
                f"defender.adapter: {defender.adapter} has no adapter_config.json; "
                "give a whole model as defender.model"
            )
    return adapter


def own_revisions(settings: StoredSettings) -> dict[str, str | None]:
    return {role: revision_of(*settings.base_of(role)) for role in settings.bases}


def given_checksum(settings: StoredSettings, game: Game[Any]) -> str | None:
    adapters = given_adapters(settings, game).values()
    return next((checksum(weights_file(adapter)) for adapter in adapters), None)
