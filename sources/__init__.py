"""One adapter a source. An adapter yields gold examples and knows nothing of injection."""
