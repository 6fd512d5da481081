"""Training detectors. Needs the `train` extra, but for the export of chat data."""
