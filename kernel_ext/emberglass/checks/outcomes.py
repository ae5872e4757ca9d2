"""The three ways in which a check can end without passing."""

from unittest import SkipTest


class CheckFailed(AssertionError):
    """Says what the check saw, and gives a hint. A notebook shows it with no traceback."""

    def __init__(self, saw: str, hint: str = "") -> None:
        super().__init__(f"{saw}\nHint: {hint}" if hint else saw)

    def _render_traceback_(self) -> list[str]:
        return [f"Not yet. {self}", *getattr(self, "__notes__", ())]


class NotAttempted(CheckFailed):
    """The function still returns `...`. It is an AssertionError, so that no grader gives marks for it."""


class CannotCheck(SkipTest):
    """The engine does not report what the check needs. pytest and unittest count it as a skip."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def expect(condition: object, saw: str, hint: str = "") -> None:
    """A check of your own, which fails as the built-in ones do."""
    if not condition:
        raise CheckFailed(saw, hint)
