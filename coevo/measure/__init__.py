"""One measurement of a defender, for evaluations and audits alike; a game's own, for dry runs."""
