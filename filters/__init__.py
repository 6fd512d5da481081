"""One concern a file. A filter judges and returns a rejection or None."""
