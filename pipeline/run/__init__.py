"""The engine that runs tasks until their model requests are answered."""
