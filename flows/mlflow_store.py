"""Where MLflow's records go."""

import os
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from coevo.core import UserError
from flows.servers import MLFLOW_URI


def tracking_uri(store: Path) -> str:
    return os.environ.get(MLFLOW_URI) or f"sqlite:///{store.absolute() / 'mlflow.db'}"


def open_experiment(store: Path, name: str) -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment, which is created if it is new."""
    uri = tracking_uri(store)
    # A server has its own place for artifacts. A bare database would use ./mlruns.
    artifacts = (store.absolute() / "artifacts").as_uri() if uri.startswith("sqlite") else None
    store.mkdir(parents=True, exist_ok=True)
    # MLflow does not lock its first migration against other processes.
    with FileLock(store / "mlflow.lock"):
        try:
            client = MlflowClient(uri)
            experiment = client.get_experiment_by_name(name)
            if experiment is None:
                # The kind opens the UI on training runs, not on traces.
                kind = {"mlflow.experimentKind": "custom_model_development"}
                return client, client.create_experiment(name, artifacts, kind)
        except MlflowException as error:
            raise UserError(
                f"MLflow cannot use its store; check {MLFLOW_URI} and tracking.dir: {error.message}"
            ) from error
    if experiment.lifecycle_stage != "active":
        raise UserError(f"tracking.experiment: {name!r} is deleted; restore it, or name another")
    return client, experiment.experiment_id
