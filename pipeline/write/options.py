"""The `write` part of the config."""

from spansmith.pipeline.section import Section


class WriteOptions(Section):
    pass
