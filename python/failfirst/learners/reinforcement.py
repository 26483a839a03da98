"""Policies that learn to order tests with Stable-Baselines3's reinforcement learners."""

import abc
import contextlib
import inspect
import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy
import torch
from gymnasium.wrappers import RescaleAction
from sb3_contrib import TRPO
from stable_baselines3 import A2C, DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger

from ..policy import Candidates, Job, Outcome, Outcomes
from ._options import choose, count, feature_count
from .environments import ListwiseEnv, Ordering, PairwiseEnv, PointwiseEnv, scaled
from .supervised import Matrix

Algorithms = dict[str, type[BaseAlgorithm]]

_DISCRETE: Algorithms = {"a2c": A2C, "dqn": DQN, "ppo": PPO, "trpo": TRPO}
# These learn only from whole rollouts. At their usual 2,048 steps, five episodes of a
# small job would become hundreds.
_SHORT_ROLLOUTS = {"n_steps": 64, "batch_size": 64}


class Reinforcement(abc.ABC):
    """A policy whose one model trains for ``episodes`` on each job with a failure.

    ``data`` is ``full``, or ``balanced`` for as many passing tests as failing ones.
    Further keywords are the algorithm's own parameters.
    """

    uses_features = True
    algorithms: ClassVar[Algorithms]

    def __init__(
        self,
        *,
        algorithm: str = "ppo",
        data: str = "full",
        episodes: int = 5,
        features: str = "all",
        **parameters: Any,
    ) -> None:
        self._algorithm = choose("algorithm", algorithm, self.algorithms)
        self._is_balanced = choose("data", data, {"full": False, "balanced": True})
        self._episodes = count("episodes", episodes)
        self._columns = feature_count(features)
        accepted = inspect.signature(self._algorithm).parameters
        known = set(accepted) - {"policy", "env", "seed"}
        if unknown := parameters.keys() - known:
            choices = ", ".join(sorted(known))
            raise ValueError(f'{algorithm} has no "{min(unknown)}"; it has {choices}')
        usual = _SHORT_ROLLOUTS if self._algorithm in (PPO, TRPO) else {}
        self._parameters: dict[str, Any] = {"device": "cpu", **usual, **parameters}
        self.model: Any = None

    @abc.abstractmethod
    def _environment(self, rows: Matrix, merit: Any = None) -> Any: ...

    def rank(self, candidates: Candidates) -> list[str]:
        if self.model is None or len(candidates) < 2:
            return list(candidates.tests)
        rows = candidates.features[:, : self._columns]
        with _reproducibly():
            order = self._order(rows, candidates.seed)
        return [candidates.tests[index] for index in order]

    def observe(self, outcomes: Outcomes) -> None:
        for job in outcomes.jobs:
            indexes = self._sample(job)
            if len(indexes) > 1:
                merit = _merit([job.outcomes[index] for index in indexes])
                rows = job.features[indexes, : self._columns]
                with _reproducibly():
                    self._train(self._environment(rows, merit), outcomes.seed)

    def _sample(self, job: Job) -> list[int]:
        """Returns the indexes of the tests to train on, or none if no test failed.

        A job's tests come shuffled, so its first ones are a random sample.
        """
        failing = [index for index, one in enumerate(job.outcomes) if one.failed]
        passing = [index for index, one in enumerate(job.outcomes) if not one.failed]
        if not failing:
            return []
        size = min(len(failing), len(passing)) if self._is_balanced else None
        return failing[:size] + passing[:size]

    def _train(self, environment: Any, seed: int) -> None:
        if self.model is None:
            make: Any = self._algorithm
            self.model = make("MlpPolicy", environment, seed=seed, **self._parameters)
            # The default logger would leave a folder behind at each training.
            self.model.set_logger(Logger(folder=None, output_formats=[]))
        else:
            self.model.set_env(environment)
        self.model.set_random_seed(seed)
        steps = self._episodes * environment.unwrapped.longest_episode
        self.model.learn(steps, reset_num_timesteps=False, log_interval=None)

    def _order(self, rows: Matrix, seed: int) -> Sequence[int]:
        environment: Ordering[Any] = self._environment(rows)
        observation, _ = environment.reset(seed=seed)
        is_over = False
        while not is_over:
            action = self._act(environment, observation)
            observation, _, is_over, _, _ = environment.step(action)
        return environment.order

    def _act(self, environment: Any, observation: Any) -> Any:
        return self.model.predict(observation, deterministic=True)[0]


class Pointwise(Reinforcement):
    """A policy that learns to score one test at a time."""

    algorithms: ClassVar[Algorithms] = {
        "a2c": A2C,
        "ddpg": DDPG,
        "ppo": PPO,
        "sac": SAC,
        "td3": TD3,
        "trpo": TRPO,
    }

    def _environment(self, rows: Matrix, merit: Any = None) -> Any:
        # An untrained agent's actions lie around 0, which should be the middle.
        one = numpy.ones(1, numpy.float32)
        return RescaleAction(PointwiseEnv(rows, merit), -one, one)

    def _order(self, rows: Matrix, seed: int) -> Sequence[int]:
        scores, _ = self.model.predict(scaled(rows), deterministic=True)
        return sorted(range(len(rows)), key=scores[:, 0].__getitem__)


class Pairwise(Reinforcement):
    """A policy that learns which of two tests should run first."""

    algorithms = _DISCRETE

    def _environment(self, rows: Matrix, merit: Any = None) -> PairwiseEnv:
        return PairwiseEnv(rows, merit)


class Listwise(Reinforcement):
    """A policy that learns to pick the next test, from ``slots`` tests at a time."""

    algorithms = _DISCRETE

    def __init__(self, *, slots: int = 64, **options: Any) -> None:
        super().__init__(**options)
        self._slots = count("slots", slots)
        if self._algorithm is DQN:
            # As in the study: its usual million observations would not fit in memory.
            self._parameters.setdefault("buffer_size", 10_000)

    def _environment(self, rows: Matrix, merit: Any = None) -> ListwiseEnv:
        return ListwiseEnv(rows, merit, self._slots)

    def _act(self, environment: Any, observation: Any) -> Any:
        """Returns the model's best choice among the slots that hold a test."""
        network = self.model.policy
        tensor, _ = network.obs_to_tensor(observation)
        with torch.no_grad():
            if self._algorithm is DQN:
                values = network.q_net(tensor)
            else:
                values = network.get_distribution(tensor).distribution.logits
        full = numpy.flatnonzero(environment.action_masks())
        return full[values[0].cpu().numpy()[full].argmax()]


def _merit(outcomes: list[Outcome]) -> list[int]:
    """Returns each test's merit, which is higher the earlier it is in the best order.

    That order has the most faults first, then the shortest, with untimed tests last.
    """
    keys = [
        (one.faults, -math.inf if one.seconds is None else -one.seconds)
        for one in outcomes
    ]
    merits = {key: merit for merit, key in enumerate(sorted(set(keys)))}
    return [merits[key] for key in keys]


@contextlib.contextmanager
def _reproducibly() -> Iterator[None]:
    """Runs PyTorch on one thread, and restores its random generator afterwards.

    One thread gives the same sums on any machine, and suits such small networks.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(threads)
