"""Sets that come with their labels: every row is kept, and nothing is injected."""
