"""The run folder: its layout, commits and resume."""
