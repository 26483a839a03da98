"""Catches a policy whose copies share what they learn, as through a global.

Its later runs would know their answers. No inspection can find all such ways, so this
asks fresh copies to rank a build, before and after another copy has learned from it.
"""

import contextlib
from collections.abc import Callable, Iterator

from . import _turns
from .errors import PolicyError
from .policy import Outcomes

# Copies can also differ by luck of their own, so this many must agree on each side.
_BEFORE, _AFTER = 3, 11


def is_lesson(outcomes: Outcomes) -> bool:
    """Only a failure that came late is sure to change a learner's order."""
    verdicts = [outcome.failed for outcome in outcomes]
    return verdicts != sorted(verdicts, reverse=True)


@contextlib.contextmanager
def refusing_a_leak(label: str, fresh_order: Callable[[], list[str]]) -> Iterator[None]:
    """Goes around the learning."""

    def agree(order: list[str], copies: int) -> bool:
        return all(fresh_order() == order for _ in range(copies - 1))

    with _turns.lock:
        before = fresh_order()
        is_steady = agree(before, _BEFORE)
        yield
        if is_steady and (after := fresh_order()) != before and agree(after, _AFTER):
            raise PolicyError(
                f"{label}: what one copy learns reaches the others, so later runs would "
                "know their answers; keep it on self, and not in a global, a closure, a "
                "default argument or the class"
            )
