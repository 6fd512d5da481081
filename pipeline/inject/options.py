"""The `inject` part of the config."""

from spansmith.pipeline.section import Section


class InjectOptions(Section):
    pass
