"""Scoring predictions against a dataset's labels."""
