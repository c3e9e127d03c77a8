"""The settings that a command line gives."""

from functools import cache

from flows.cli.config import CommandSettings, checked, resolved
from flows.cli.overrides import composed
from flows.cli.plan import plan_of, run_settings


@cache
def settings(*overrides):
    config, _ = composed(overrides)
    values = resolved(config, config)
    checked(CommandSettings, {key: values.pop(key) for key in CommandSettings.model_fields})
    return run_settings(values)


def plan(*overrides):
    return plan_of(list(map(str, overrides)))
