"""Mining and experiments on a real Dask scheduler, whose workers are processes."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import distributed
import duckdb
import failfirst
import polars
import pyarrow.parquet
import pytest
from mock_github import GitHub
from support import COMMAND, SAMPLE, command, files, noisy

PROJECTS = [f"github:o/p{number}" for number in range(6)]
PATIENCE = 120


class Cluster:
    """A scheduler and its workers. Dask assigns the tasks, so no test may count on how."""

    def __init__(self, client):
        self.client, self.address, self.workers = client, client.scheduler.address, []
        # A test can see or change each task on its way.
        self.alter, send = str, client.map
        client.map = lambda work, tasks, **more: send(
            work, [*map(self.alter, tasks)], **more
        )

    def start(self, *tokens):
        options = (
            f"{self.address} --no-nanny --no-dashboard --nthreads 1 --host 127.0.0.1"
        )
        for token in tokens:
            worker = subprocess.Popen(
                [sys.executable, "-m", "dask", "worker", *options.split()],
                env={**os.environ, "GH_TOKEN": token},
                cwd=Path(sys.executable).parent,
            )
            self.workers.append(worker)
        self.client.wait_for_workers(len(self.workers), timeout=PATIENCE)

    def assert_only_death_is_of(self, victim):
        assert victim.wait(PATIENCE) == -signal.SIGKILL
        assert [one for one in self.workers if one.poll() is not None] == [victim]


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 0}
    with distributed.LocalCluster(**options) as local, local.get_client() as client:
        cluster = Cluster(client)
        yield cluster
        for worker in cluster.workers:
            worker.kill()
            worker.wait()


@pytest.fixture
def server():
    with GitHub() as server:
        yield server
        server.shutdown()


def test_a_worker_s_death_changes_nothing_in_the_corpus(cluster, server, monkeypatch):
    projects = ["github:o/missing", *PROJECTS, SAMPLE]
    local = failfirst.mine_corpus(projects, "local", api_url=server.url)
    tokens, logs = ["first-secret", "second-secret"], itertools.count(1)
    victims, sent = [], []

    def kill_midway(request):
        if request.path.endswith("/logs") and next(logs) == 7:
            victims.append(cluster.workers[tokens.index(request.token)])
            victims[0].kill()
            victims[0].wait()

    cluster.alter = lambda task: sent.append(task) or task
    cluster.start(*tokens)
    monkeypatch.setenv("GH_TOKEN", "the-driver-s")
    server.requests.clear()
    server.intercept = kill_midway
    farmed = failfirst.mine_corpus(
        projects, "farmed", api_url=server.url, scheduler=cluster.client
    )

    cluster.assert_only_death_is_of(*victims)
    assert {request.token for request in server.requests} == set(tokens)
    assert "o/p3" in repr(sent) and "the-driver-s" not in repr(sent)
    assert "404" in farmed[0].pop("problem") and "404" in local[0].pop("problem")
    assert farmed == local
    for pattern in ("results/**/*", "projects/*/audit.json"):
        assert files(Path("farmed"), pattern) == files(Path("local"), pattern)

    counted = duckdb.sql(
        "SELECT project, count(*) FROM 'farmed/results/*/*.parquet' GROUP BY 1 ORDER BY 1"
    ).fetchall()
    catalog = (
        "SELECT project, results FROM 'farmed/catalog.parquet' WHERE problem IS NULL"
    )
    assert counted == duckdb.sql(catalog).fetchall()
    assert counted == [(project, 4) for project in PROJECTS] + [("sample", 1551)]
    for whole in (
        polars.read_parquet("farmed/results"),
        pyarrow.parquet.read_table("farmed/results"),
    ):
        assert sorted(set(whole["project"].to_numpy())) == [*PROJECTS, "sample"]


def test_workers_that_share_a_token_share_its_limit(cluster, server):
    closed = []

    def run_out_once(request):
        if len(server.requests) >= 10 and not closed:
            closed.append(request)
            return 429, {"retry-after": 3}, "{}"
        return None

    cluster.start("ours", "ours")
    server.intercept = run_out_once
    Path("list.txt").write_text("\n".join(PROJECTS))
    options = f"--from list.txt --out corpus --api-url {server.url} --rate 1200"
    done = command(
        "mine", *options.split(), "--concurrency", "1", "--scheduler", cluster.address
    )
    assert "Mined 6 of 6 projects" in done.stdout
    assert "note: GitHub's rate limit is reached" in done.stderr

    times = [request.at for request in server.requests]
    # Each worker alone would send twenty a second, and would not stop for the other.
    assert times[-1] - times[0] > (len(times) - 4) / 20 + 3
    assert max(later - at for at, later in itertools.pairwise(times[9:])) > 2


def test_a_list_cannot_aim_a_worker_s_token_at_its_own_server(cluster, server):
    cluster.start("precious")
    Path("list.txt").write_text(f"github:{server.url}/o/p1\n{SAMPLE}")
    refused, mined = failfirst.mine_corpus(
        "list.txt", "corpus", scheduler=cluster.address
    )
    assert "GH_TOKEN would be sent" in refused["problem"]
    assert (mined["problem"], server.requests) == (None, [])


def test_ctrl_c_stops_the_workers_too(cluster, server):
    def hold_up(request):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        return 429, {"retry-after": 3600}, "{}"

    cluster.start("ours")
    server.intercept = hold_up
    with pytest.raises(KeyboardInterrupt):
        failfirst.mine_corpus(
            PROJECTS, "one", api_url=server.url, scheduler=cluster.client
        )
    # Its only thread is free again.
    assert cluster.client.submit(time.time).result(PATIENCE)


POLICY = """
import contextlib, os, signal

class Shaky:
    def rank(self, candidates):
        role = os.environ.get("GH_TOKEN")
        if role == "mortal" and candidates.variant == "y":
            # The first worker to come this far dies.
            with contextlib.suppress(FileExistsError):
                os.symlink(str(os.getpid()), __file__ + ".victim")
                role = "doomed"
        if role == "doomed":
            os.kill(os.getpid(), signal.SIGKILL)
        if role == "faulty":
            raise SystemExit("it cannot go on")
        return candidates.by_score(map(candidates.expected_seconds.get, candidates))
    def observe(self, outcomes):
        pass
"""


@pytest.fixture
def plan(mined):
    pyarrow.parquet.write_table(noisy(), "h.parquet")
    Path("shaky.py").write_text(POLICY)
    Path("plan.toml").write_text(
        f"datasets = ['h.parquet', '{mined}.failfirst']\nruns = 3\n"
        "policies = ['shaky.Shaky', 'frrmab', 'original']\nbudgets = ['100%', '50%']"
    )
    return "plan.toml"


def test_a_worker_s_death_changes_nothing_in_an_experiment(cluster, plan):
    local = failfirst.experiment(plan, "local")
    cluster.start("mortal", "mortal")
    assert failfirst.experiment(plan, "farmed", scheduler=cluster.client) == local
    pid = int(os.readlink("shaky.py.victim"))
    cluster.assert_only_death_is_of(*(one for one in cluster.workers if one.pid == pid))
    ours, theirs = (files(Path(out), "*.*") for out in ("farmed", "local"))
    assert [name for name in theirs if ours[name] != theirs[name]] == [
        Path("timings.csv")
    ]
    again = command(
        "experiment", plan, "--out", "farmed", "--scheduler", cluster.address
    )
    assert "0 runs replayed, 72 saved earlier" in again.stdout


def test_a_policy_that_fails_on_a_worker_is_named_and_the_other_runs_are_kept(
    cluster, plan
):
    cluster.start("faulty")
    with pytest.raises(failfirst.Error, match=r"(?s)shaky.Shaky on .*it cannot go on"):
        failfirst.experiment(plan, "out", scheduler=cluster.client)
    done = failfirst.experiment(plan, "out")
    assert (done["runs_played"], done["runs_reused"]) == (24, 48)


def test_a_task_that_kills_every_worker_is_named(cluster, plan):
    # One task, so that none is left to wait for another worker.
    cell = "policies = ['shaky.Shaky']\nstrategies = ['vts']\nbudgets = ['100%']"
    Path(plan).write_text(f"datasets = ['h.parquet']\nruns = 1\n{cell}")
    cluster.start("doomed")
    cluster.client.run_on_scheduler(
        lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0)
    )
    with pytest.raises(failfirst.Error, match=r"shaky.Shaky on .*tried it died"):
        failfirst.experiment(plan, "out", scheduler=cluster.client)


def test_a_worker_refuses_a_task_that_does_not_fit_it(cluster, plan):
    def refuses(old, new, refusal, call, *args):
        cluster.alter = lambda task: task.replace(old, new)
        with pytest.raises(failfirst.Error, match=refusal):
            call(*args, scheduler=cluster.client)

    cluster.start("ours")
    unseen, experiment = (
        r"cannot see \S+/unmounted",
        (failfirst.experiment, plan, "out"),
    )
    refuses('/out"', '/unmounted"', unseen, failfirst.mine_corpus, [SAMPLE], "out")
    shutil.rmtree("out")
    refuses("/out/", "/unmounted/", unseen, *experiment)
    refuses('"key":"', '"key":"0', "has a different version of failfirst", *experiment)
    pyarrow.parquet.write_table(noisy(seed=2), "stale.parquet")
    refuses("/h.parquet", "/stale.parquet", "has a different history in", *experiment)


def test_a_worker_refuses_a_policy_that_was_edited_meanwhile(cluster, plan):
    def edit(task):
        Path("shaky.py").write_text(f"{POLICY}# Edited.")
        return task

    cluster.start("ours")
    cluster.alter = edit
    with pytest.raises(failfirst.Error, match="has a different version of the policy"):
        failfirst.experiment(plan, "out", scheduler=cluster.client)


def test_a_wait_for_a_worker_is_announced(cluster):
    options = ["mine", SAMPLE, "--out", "corpus", "--scheduler", cluster.address]
    with subprocess.Popen(
        [COMMAND, *options], stderr=subprocess.PIPE, text=True
    ) as driver:
        assert "has no worker" in driver.stderr.readline()
        cluster.start("late")
    assert driver.returncode == 0


def test_a_wrong_address_is_refused(plan):
    for address in ("", "no where://x"):
        with pytest.raises(failfirst.UsageError, match="address"):
            failfirst.experiment(plan, "out", scheduler=address)
