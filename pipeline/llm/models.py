"""The `models` part of the config."""

from typing import Any

from pydantic import Field, NonNegativeFloat, PositiveInt

from spansmith.pipeline.section import Section


class Model(Section):
    name: str
    """The model's name on the server."""
    base_url: str | tuple[str, ...] = ()
    """One OpenAI-compatible URL, or several that serve the same model. Batch files need none."""
    api_key_env: str = "OPENAI_API_KEY"
    """The environment variable that holds the key. A local server needs none."""
    concurrency: PositiveInt = 16
    """The most requests in flight."""
    max_tokens: PositiveInt = 2048
    """Room for a reply. Raising it repeats only the requests that were cut off."""
    temperature: NonNegativeFloat | None = None
    """Overrides each stage's own temperature."""
    extra_body: dict[str, Any] = Field(default_factory=dict)
    """Further fields for each request, such as `chat_template_kwargs`."""
