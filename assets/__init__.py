"""Trained weights, demo recordings and styles."""
