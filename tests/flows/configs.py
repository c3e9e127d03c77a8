"""The settings that a command line gives."""

from hydra import compose, initialize_config_module

from flows.cli.config import CommandSettings, checked, resolved, run_settings


def settings(*overrides):
    with initialize_config_module("conf", version_base="1.3"):
        values = resolved(compose("config", list(overrides)))
    checked(CommandSettings, {key: values.pop(key) for key in CommandSettings.model_fields})
    return run_settings(values)
