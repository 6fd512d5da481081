"""Detectors, and running one over a dataset."""
