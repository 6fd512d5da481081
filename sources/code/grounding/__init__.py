"""Finding the definitions that an answer uses, and fitting them into a context."""
