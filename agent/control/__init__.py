"""Continuous control: a pixel goal, a diffusion head's trajectory to it, and the velocity that follows it."""
