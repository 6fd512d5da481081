"""Ready configs, the config schema and the sample inputs."""
