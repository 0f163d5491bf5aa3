"""Run folders, figures and tables."""
