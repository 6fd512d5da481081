"""From gold answers to a published dataset."""
