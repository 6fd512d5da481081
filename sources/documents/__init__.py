"""Parsing documents into blocks, and blocks into chunks."""
