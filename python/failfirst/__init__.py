"""Mines CI history and puts failing tests first.

Each function does what the command of its name does, and each keyword is that
command's option. Notes and warnings go to the logger ``failfirst``.
"""

from ._commands import experiment, extract, mine, mine_corpus, order, replay
from ._native import VERSION as __version__
from ._results import Scores, Step, Summary, Timing
from ._tables import features, load
from .errors import (
    Error,
    FileError,
    NotFoundError,
    PolicyError,
    ServiceError,
    UsageError,
)
from .policy import FEATURES, Candidates, Job, Outcome, Outcomes, Policy

__all__ = [
    "FEATURES",
    "Candidates",
    "Error",
    "FileError",
    "Job",
    "NotFoundError",
    "Outcome",
    "Outcomes",
    "Policy",
    "PolicyError",
    "Scores",
    "ServiceError",
    "Step",
    "Summary",
    "Timing",
    "UsageError",
    "__version__",
    "experiment",
    "extract",
    "features",
    "load",
    "mine",
    "mine_corpus",
    "order",
    "replay",
]
