"""Harden an LLM agent by training it against an adversary that also learns."""
