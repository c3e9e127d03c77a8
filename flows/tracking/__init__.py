"""MLflow, and Prefect's local server."""
