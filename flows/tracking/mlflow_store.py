"""Where MLflow's records go."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from mlflow import MlflowClient

from coevo.core import UserError
from flows.tracking.databases import migrating
from flows.tracking.own_servers import is_own, with_numeric_host
from flows.tracking.servers import MLFLOW_URI

_DATABASE = "mlflow.db"
# The database may be the user's own, with experiments whose artifacts are rightly elsewhere.
_OUR_EXPERIMENTS = """
select experiment_id, artifact_location from experiments
where artifact_location like 'file:%/artifacts' and (name = ? or experiment_id in
(select experiment_id from runs join tags using (run_uuid) where key = 'coevo.id'))
"""


def tracking_uri(store: Path) -> str:
    uri = os.environ.get(MLFLOW_URI) or f"sqlite:///{store.absolute() / _DATABASE}"
    return with_numeric_host(uri) if is_own(uri) else uri


def stays_here(artifact_uri: str) -> bool:
    """Whether a run's artifacts go to this machine's own store, or a server that coevo started."""
    uri, place = os.environ.get(MLFLOW_URI, ""), urlsplit(artifact_uri)
    own = urlsplit(uri).scheme in ("", "sqlite", "file") and not uri.startswith("databricks")
    # A local store's experiment may keep its artifacts in a bucket.
    here = place.scheme in ("", "file", "mlflow-artifacts") and not place.netloc
    return here and (own or is_own(uri))


def open_experiment(store: Path, name: str) -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment, which is created if it is new."""
    uri = tracking_uri(store)
    # A server has its own place for artifacts. A bare database would use ./mlruns.
    artifacts = (store.absolute() / "artifacts").as_uri() if uri.startswith("sqlite") else None
    store.mkdir(parents=True, exist_ok=True)
    with migrating(store / _DATABASE):
        client = MlflowClient(uri)
        if artifacts and not os.environ.get(MLFLOW_URI):
            _relocate_artifacts(store / _DATABASE, name, artifacts)
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            # This tag makes the UI open on training runs, not on traces.
            kind = {"mlflow.experimentKind": "custom_model_development"}
            return client, client.create_experiment(name, artifacts, kind)
    if experiment.lifecycle_stage != "active":
        raise UserError(f"tracking.experiment: {name!r} is deleted; restore it, or name another")
    return client, experiment.experiment_id


def _relocate_artifacts(database: Path, name: str, artifacts: str) -> None:
    """Update artifact paths after the store has moved. MLflow keeps them absolute, with no API."""
    with closing(sqlite3.connect(database, timeout=60)) as db, db:
        for experiment, old in db.execute(_OUR_EXPERIMENTS, [name]).fetchall():
            if old != artifacts:
                for table, column in (
                    ("experiments", "artifact_location"),
                    ("runs", "artifact_uri"),
                ):
                    db.execute(
                        f"update {table} set {column} = replace({column}, ?, ?) "
                        "where experiment_id = ?",
                        [old, artifacts, experiment],
                    )
