"""Checked rows with their labels."""
