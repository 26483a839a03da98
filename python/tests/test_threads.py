"""Long calls leave the interpreter free, and stop when they are told to."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import failfirst
import pytest
from mock_github import GitHub
from support import KeepsOrder, noisy, planted, without

FOREVER = 3600


def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


def test_ctrl_c_ends_a_wait_for_a_rate_limit_and_frees_the_store():
    """The server is a thread of this process, so it could not answer if the GIL were held."""

    def refuse_logs(request):
        if request.path.endswith("/jobs/1/logs"):
            threading.Timer(0.2, press_ctrl_c).start()
            return 429, {"retry-after": FOREVER}, "{}"
        return None

    with GitHub() as server:
        server.intercept = refuse_logs
        with pytest.raises(KeyboardInterrupt):
            failfirst.mine("github:o/r", "out", api_url=server.url)
        server.intercept = lambda request: None
        mined = failfirst.mine("github:o/r", "out", api_url=server.url, runs=1)
    assert mined["shape"]["builds"] == 4


def test_ctrl_c_ends_a_replay_and_leaves_no_file():
    def once_it_has_begun():
        while not any(Path().glob(".failfirst-partial-*")):
            pass
        press_ctrl_c()

    threading.Thread(target=once_it_has_begun, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        failfirst.replay(
            planted(2000, 50), policy="genetic", runs=99999, orders="o.csv"
        )
    assert list(Path().iterdir()) == []


def test_ctrl_c_reaches_a_policy_that_is_stuck():
    class Stuck:
        def rank(self, candidates):
            threading.Timer(0.05, press_ctrl_c).start()
            threading.Event().wait(FOREVER)

        def observe(self, outcomes):
            pass

    with pytest.raises(KeyboardInterrupt):
        failfirst.replay(noisy(), policy=Stuck)


def scores(seed):
    return without(failfirst.replay(noisy(), policy="frrmab", runs=3, seed=seed))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_calls_give_the_same_on_threads_and_in_forked_processes():
    expected = [scores(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(scores, range(4))) == expected
    with multiprocessing.get_context("fork").Pool(2) as processes:
        assert processes.map_async(scores, range(4)).get(timeout=120) == expected


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_process_that_is_forked_during_a_policy_s_turn_can_play_its_own():
    class Forks(KeepsOrder):
        def observe(self, outcomes):
            with ThreadPoolExecutor(1) as other_thread:
                assert other_thread.submit(fork).result() == 0

    def fork():
        options = {
            "target": failfirst.replay,
            "args": [noisy()],
            "kwargs": {"policy": KeepsOrder},
        }
        child = multiprocessing.get_context("fork").Process(**options)
        child.start()
        child.join(120)
        child.kill()
        return child.exitcode

    failfirst.replay(planted(1, 2), policy=Forks, runs=1)
