"""Patches, renderings and grounding for the code sources."""
