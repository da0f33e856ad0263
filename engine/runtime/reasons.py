"""Why something was decided, as a code and its facts. `present.sentences.say` puts it in words."""

from types import SimpleNamespace


class Reason(SimpleNamespace):
    """The facts are attributes, as in `Reason("leak_open", columns=("id",)).columns`."""

    code: str

    def __init__(self, code: str, **facts: object) -> None:
        super().__init__(code=code, **facts)

    def __hash__(self) -> int:  # type: ignore[override]
        """So that a reason can be part of a task's key."""
        return hash(self.code)
