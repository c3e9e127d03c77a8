"""Modules under the names that a release gave them."""
