"""Reviewing a built dataset, in a local page and with models."""
