"""Pure functions on text and code: tokens, values, sentences, fences."""
