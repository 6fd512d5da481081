"""Definitions, imports and uses in one file of code."""
