"""Metrics, intervals and judges."""
