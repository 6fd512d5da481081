"""The `limits` part of the config."""

from spansmith.pipeline.section import Section


class Limits(Section):
    pass
