"""Homes, people, rendering, navigation and instructions."""
