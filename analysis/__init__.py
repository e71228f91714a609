"""Metrics and summaries of episodes."""
