"""Building, storing, checking and publishing a dataset folder."""
