"""Distances between vein codes."""
