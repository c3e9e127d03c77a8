"""Where MLflow's records go."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from mlflow import MlflowClient

from coevo.core import UserError
from flows.tracking.databases import migrating
from flows.tracking.servers import MLFLOW_URI

_DATABASE = "mlflow.db"


def tracking_uri(store: Path) -> str:
    return os.environ.get(MLFLOW_URI) or f"sqlite:///{store.absolute() / _DATABASE}"


def open_experiment(store: Path, name: str) -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment, which is created if it is new."""
    uri = tracking_uri(store)
    # A server has its own place for artifacts. A bare database would use ./mlruns.
    artifacts = (store.absolute() / "artifacts").as_uri() if uri.startswith("sqlite") else None
    store.mkdir(parents=True, exist_ok=True)
    with migrating(store / _DATABASE):
        client = MlflowClient(uri)
        if artifacts and not os.environ.get(MLFLOW_URI):
            _follow_the_store(store / _DATABASE, artifacts)
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            # The kind opens the UI on training runs, not on traces.
            kind = {"mlflow.experimentKind": "custom_model_development"}
            return client, client.create_experiment(name, artifacts, kind)
    if experiment.lifecycle_stage != "active":
        raise UserError(f"tracking.experiment: {name!r} is deleted; restore it, or name another")
    return client, experiment.experiment_id


def _follow_the_store(database: Path, artifacts: str) -> None:
    """MLflow keeps whole paths, and has no way to change them once their folder has moved."""
    with closing(sqlite3.connect(database, timeout=60)) as db, db:
        places = "select distinct artifact_location from experiments where artifact_location like ?"
        for (old,) in db.execute(places, ["file:%/artifacts"]).fetchall():
            if old != artifacts:
                moved = {"old": old, "new": artifacts}
                for table, column in (
                    ("experiments", "artifact_location"),
                    ("runs", "artifact_uri"),
                ):
                    db.execute(
                        f"update {table} set {column} = replace({column}, :old, :new)", moved
                    )
