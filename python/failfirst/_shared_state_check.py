"""Detects a policy whose instances share what they learn, for example through a global.

Its later runs would already know the results that they are scored on. Inspection cannot
find every kind of sharing, so fresh instances rank a build before and after another
instance has observed it, and their order must not change.
"""

import contextlib
from collections.abc import Callable, Iterator

from . import _policy_lock
from .errors import PolicyError
from .policy import Outcomes

# Instances can also differ by unseeded randomness, so this many must agree on each side.
_BEFORE, _AFTER = 3, 11


def has_late_failure(outcomes: Outcomes) -> bool:
    """Returns whether a failing test was ranked after a passing one.

    Only such a build is sure to change a learner's order.
    """
    verdicts = [outcome.failed for outcome in outcomes]
    return verdicts != sorted(verdicts, reverse=True)


@contextlib.contextmanager
def refusing_shared_state(
    label: str, fresh_order: Callable[[], list[str]]
) -> Iterator[None]:
    """Raises if the ``observe`` call within it changes the order of fresh instances."""

    def agree(order: list[str], copies: int) -> bool:
        return all(fresh_order() == order for _ in range(copies - 1))

    with _policy_lock.lock:
        before = fresh_order()
        is_steady = agree(before, _BEFORE)
        yield
        if is_steady and (after := fresh_order()) != before and agree(after, _AFTER):
            raise PolicyError(
                f"{label}: what one copy learns reaches the others, so later runs would "
                "know their answers; keep it on self, and not in a global, a closure, a "
                "default argument or the class"
            )
