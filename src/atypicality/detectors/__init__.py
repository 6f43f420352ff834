"""Novelty detectors whose p-values hold their false-alarm rate."""
