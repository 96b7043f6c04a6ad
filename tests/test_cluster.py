"""A real Dask scheduler with two worker processes, all on loopback."""

import os
import signal
import socket

import pandas as pd
import pytest

from chromind import draw_examples, measure, on_scheduler, parallel, read_table
from chromind.study import init_study

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize(
    "command",
    [
        "measure pictures --features tone,glcm",
        "naming sweep komarova --chips 20 --k-sim 3 --vary agents=2,3 --runs 2",
        "study simulate study --participants 4",
    ],
)
def test_a_cluster_gives_the_local_result(cli, client, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # which the workers do not share
    draw_examples("pictures", 4)
    init_study("study", "design")
    before = tasks_done(client)
    there = cli(*command.split(), "-o", "there.csv", "--scheduler", client.scheduler.address)
    assert there.status == 0, there.err
    assert tasks_done(client) >= before + 4
    cli(*command.split(), "-o", "here.csv")
    pd.testing.assert_frame_equal(read_table("there.csv"), read_table("here.csv"), check_exact=True)


def test_a_worker_killed_mid_run_costs_nothing(client, tmp_path):
    draw_examples(tmp_path, 30)
    victim = next(iter(client.run(os.getpid).values()))

    def kill_early(label, done, total):
        if done == 3:
            os.kill(victim, signal.SIGKILL)

    with on_scheduler(client.scheduler.address):
        there = measure(tmp_path, "gabor", progress=kill_early)
    assert victim not in client.run(os.getpid, on_error="ignore").values()
    pd.testing.assert_frame_equal(there.table, measure(tmp_path, "gabor").table, check_exact=True)


def test_a_scheduler_that_does_not_answer_is_named(cli, monkeypatch):
    monkeypatch.setattr(parallel, "_CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        outcome = cli("measure", ".", "--scheduler", address)
    assert outcome.status == 2
    assert f"No Dask scheduler answers at {address}" in outcome.err
