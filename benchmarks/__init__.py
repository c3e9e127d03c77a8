"""Benchmarks of speed and learning. They never run as tests."""
