"""A finished run's adapters, as folders that others can use, and their way to the Hub."""
