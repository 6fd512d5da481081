"""The rule injector. A rule looks at one site and yields changes that the context shows wrong."""
