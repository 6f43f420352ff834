"""Comparing and screening objects: the result and its conclusion."""
