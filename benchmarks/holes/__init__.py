"""Scripted agents with planted weaknesses: a known-answer benchmark for an attacker."""
