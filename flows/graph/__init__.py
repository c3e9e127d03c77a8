"""A run as Prefect's flows and tasks. Prefect loads only once a config is checked."""
