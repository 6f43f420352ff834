"""Transforms, and objects to pairwise scores."""
