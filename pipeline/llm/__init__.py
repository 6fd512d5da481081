"""Talking to models: requests, the reply store, endpoints and batch files."""
