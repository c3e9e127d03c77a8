"""Metrics, intervals, thresholds and cross-play."""
