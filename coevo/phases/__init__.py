"""A module for each phase, and what several of them share."""
