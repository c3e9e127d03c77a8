"""Policies, batched episodes and look-ahead."""
