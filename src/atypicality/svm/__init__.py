"""Kernels, the solver and the soft-margin classifier."""
