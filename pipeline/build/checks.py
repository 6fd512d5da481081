"""What can be found wrong before a build does any work."""

import re
from collections.abc import Iterable
from pathlib import Path

from spansmith.pipeline.config import Config
from spansmith.pipeline.errors import ConfigError
from spansmith.pipeline.plugins import load_function

_GLOB = re.compile(r"[*?\[{]")  # the reader says when a pattern matches nothing


def check_inputs(config: Config, names: Iterable[str]) -> None:
    for name in names:
        source = config.sources[name]
        path = getattr(source.options, "path", None)
        if isinstance(path, Path) and not _GLOB.search(str(path)) and not path.exists():
            raise ConfigError(
                f"Config key `sources.{name}.path`: {path} does not exist. "
                "Paths are relative to the config file."
            )
        for reference in source.settings.filters:
            load_function(reference, config.folder)


def check_endpoints(config: Config) -> None:
    for role, model in config.models.items():
        if not model.base_url:
            raise ConfigError(
                f"Config key `models.{role}.base_url` is missing. Add it, pass --base-url, "
                "or use --batch to write the requests to files."
            )
