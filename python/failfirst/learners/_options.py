"""Checks of the options that the learners share."""

from collections.abc import Mapping
from typing import TypeVar

from .. import _native
from ..policy import FEATURES

T = TypeVar("T")


def choose(option: str, given: object, choices: Mapping[str, T]) -> T:
    """Returns the choice that an option names, in any letter case."""
    try:
        return choices[str(given).lower()]
    except KeyError:
        wanted = " or ".join(choices)
        raise ValueError(f'{option} must be {wanted}, not "{given}"') from None


def count(option: str, given: object) -> int:
    """Returns an option's value, which must be a whole number above 0."""
    if not isinstance(given, int) or given < 1:
        raise ValueError(f'{option} must be a count above 0, not "{given}"')
    return given


def feature_count(features: str) -> int:
    """Returns how many feature columns to use. The study's features come first."""
    counts = {"all": len(FEATURES), "study": _native.STUDY_FEATURE_COUNT}
    return choose("features", features, counts)
