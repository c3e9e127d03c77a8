"""Entry points: the only code that imports Hydra, Prefect or MLflow."""

import os

# Here, because these libraries read their switches when they are first imported.
for _name, _value in {
    "DO_NOT_TRACK": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    # By default, training would wait four minutes for a server that has died.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    # By default torch's idle threads spin for so long that one other busy program on a small
    # machine slows training several times over.
    "GOMP_SPINCOUNT": "10000",
}.items():
    os.environ.setdefault(_name, _value)
