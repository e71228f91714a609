"""Furnished homes, generated from a seed."""
