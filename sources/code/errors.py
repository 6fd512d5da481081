"""Why a patch gives no example."""


class Unusable(Exception):
    """Raised anywhere while one instance is prepared, and turned into its rejection."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail
