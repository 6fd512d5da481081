"""Audit, review, metrics, detectors and training. Reads built datasets."""
