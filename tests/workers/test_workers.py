"""The pool, on real clusters on loopback whose workers come and go, and the user's code on its way to them."""

import importlib
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import cloudpickle
import psutil
import pytest
from distributed import Client, LocalCluster, Security
from distributed.comm.core import FatalCommClosedError

from dal_wild.workers import pool as pool_module
from dal_wild.workers.cluster import connect
from dal_wild.workers.pool import DaskWorkers, EmptyClusterNotice
from dal_wild.workers.shipping import pack
from dal_wild.workers.signals import Terminated, raising_on_signals

PATIENCE = 120  # seconds; only a test that fails waits this long


@pytest.fixture
def cluster():
    """No workers yet. Those that are added have one thread each."""
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=0, threads_per_worker=1, processes=False, silence_logs=logging.CRITICAL, **options
    ) as c:
        yield c


def meet(folder, name, others):
    """Return whether this many tasks had begun while this one ran."""
    (folder / str(name)).touch()
    deadline = time.monotonic() + PATIENCE
    while len(list(folder.iterdir())) < others and time.monotonic() < deadline:
        time.sleep(0.05)
    return len(list(folder.iterdir())) >= others


def meetings(folder, tasks, at_once):
    return ((i, partial(meet, folder, i, at_once)) for i in range(tasks))


def test_tasks_are_taken_only_when_there_is_room_and_errors_come_back(cluster):
    taken, done = [], []

    def tasks():
        for n in range(7):
            taken.append(n)
            assert len(taken) - len(done) <= 2
            yield n, lambda n=n: 12 // n

    cluster.scale(2)
    with DaskWorkers(2, cluster.scheduler_address) as pool:
        for finished in pool.as_finished(tasks()):
            done.append(finished)
    assert {f.tag: f.value for f in done} == {0: None, 1: 12, 2: 6, 3: 4, 4: 3, 5: 2, 6: 2}
    assert [(f.tag, type(f.error)) for f in done if f.error] == [(0, ZeroDivisionError)]


def test_late_workers_get_work_before_any_task_ends(cluster, tmp_path):
    cluster.scale(1)
    cluster.wait_for_workers(1)
    threading.Timer(1, cluster.scale, [4]).start()
    with DaskWorkers(scheduler=cluster.scheduler_address) as pool:
        assert [f.value for f in pool.as_finished(meetings(tmp_path, 12, at_once=4))] == [True] * 12


@pytest.mark.parametrize("backlog", [None, 1])
def test_an_adaptive_cluster_grows_from_nothing(cluster, tmp_path, backlog):
    cluster.adapt(minimum=0, maximum=3, interval="100ms", target_duration="500ms")
    with Client(cluster, set_as_default=False) as client, DaskWorkers(scheduler=client, backlog=backlog) as pool:
        assert [f.value for f in pool.as_finished(meetings(tmp_path, 8, at_once=3))] == [True] * 8


def test_an_adaptive_cluster_grows_although_each_task_is_short(cluster):
    def until_it_has_grown():
        deadline = time.monotonic() + PATIENCE
        while len(cluster.scheduler.workers) < 2 and time.monotonic() < deadline:
            yield None, partial(time.sleep, 0.2)

    cluster.adapt(minimum=1, maximum=2, interval="200ms")
    with DaskWorkers(scheduler=cluster.scheduler_address) as pool:
        sizes = [len(cluster.scheduler.workers) for _ in pool.as_finished(until_it_has_grown())]
    assert max(sizes) == 2


def test_a_cluster_that_loses_its_workers_says_so_and_goes_on(cluster, monkeypatch):
    monkeypatch.setattr(pool_module, "FIRST_NOTICE", 0.2)
    notices = []
    cluster.scale(1)
    cluster.wait_for_workers(1)
    with DaskWorkers(scheduler=cluster.scheduler_address, say=notices.append) as pool:
        cluster.scale(0)
        while cluster.scheduler.workers:
            time.sleep(0.05)
        late = pool.submit(lambda: time.sleep(1) or 5)
        deadline = time.monotonic() + PATIENCE
        while not late.done() and time.monotonic() < deadline:
            pool.capacity()
            cluster.scale(1 if notices else 0)
            time.sleep(0.05)
        assert late.result() == 5
    assert len(notices) == 2
    assert "no workers" in notices[0] and "joined" in notices[1]


def test_the_notice_is_repeated_but_not_often(monkeypatch):
    notices = []
    empty_cluster = EmptyClusterNotice(notices.append)
    with monkeypatch.context() as patch:
        for second in range(700):
            patch.setattr(pool_module, "time", type("Clock", (), {"monotonic": lambda second=second: second}))
            empty_cluster.update(threads=0, tasks=1)
    assert [notice.split()[7] for notice in notices] == ["5", "305", "605"]


def test_a_lost_scheduler_is_an_error(cluster):
    with pytest.raises(ConnectionError, match="scheduler"), DaskWorkers(scheduler=cluster.scheduler_address) as pool:
        threading.Timer(0.5, cluster.close).start()
        list(pool.as_finished([("never", lambda: 1)]))


def call_elsewhere(parcel, folder):
    """What the parcel's function prints in a new Python."""
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).open()())"
    return subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(parcel), cwd=folder).strip()


def test_a_users_package_travels_as_it_is_now_and_needs_no_shared_disk(lab, tmp_path):
    (lab / "lab_rig").mkdir()
    (lab / "lab_rig/__init__.py").write_text("")
    (lab / "lab_rig/units.py").write_text("SCALE = 3")
    (lab / "lab_rig/model.py").write_text("from . import units\nclass Model:\n def __call__(self): return units.SCALE")
    model = importlib.import_module("lab_rig.model")
    model.units.SCALE = 7
    parcel = pack(model.Model())
    lab.rename(tmp_path / "gone")
    assert call_elsewhere(parcel, tmp_path) == b"7"
    assert not cloudpickle.list_registry_pickle_by_value()


@pytest.mark.parametrize(
    "source",
    [
        "def f():\n import lab_units\n return lab_units.SCALE",
        "import threading\nLOCK = threading.Lock()\ndef f():\n with LOCK: return 3",
        "import functools\n@functools.cache\ndef g(): return 3\ndef f(): return g()",
    ],
    ids=["import in the body", "lock", "cache"],
)
def test_what_cannot_travel_by_value_is_imported(lab, tmp_path, source):
    (lab / "lab_units.py").write_text("SCALE = 3")
    (lab / "lab_code.py").write_text(source)
    assert call_elsewhere(pack(importlib.import_module("lab_code").f), tmp_path) == b"3"


def test_what_cannot_travel_at_all_is_refused():
    lock = threading.Lock()
    with pytest.raises(ValueError, match=r"cannot be sent to a worker.*lock"):
        pack(lambda: lock)


def test_a_script_needs_no_main_guard_and_keeps_its_environment(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, sys\n"
        "from dal_wild.workers.pool import DaskWorkers\n"
        "print('started')\n"
        "before, owner = dict(os.environ), os.getpid()\n"
        "def task(): return os.getpid() != owner\n"
        "with DaskWorkers(1) as pool: print(*[done.value for done in pool.as_finished([(0, task)])])\n"
        "print(os.environ == before, __spec__)\n"
    )
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert printed.split() == ["started", "True", "True", "None"]


STOPPED = """
import os, time, distributed.scheduler
from dal_wild.workers.pool import DaskWorkers

distributed.scheduler.heartbeat_interval = lambda workers: 0.1  # or Dask would wait five seconds at least

def task():
    open("started", "a").write("once ")
    while not os.path.exists("woken"):
        time.sleep(0.05)
    return 7

with DaskWorkers(1) as pool:
    print([done.value for done in pool.as_finished([(0, task)])])
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGSTOP")
def test_local_workers_outlast_a_stop_that_is_longer_than_dasks_patience(tmp_path):
    environment = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "1s"}
    options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", STOPPED], **options) as sweep:
        while not (tmp_path / "started").exists() and sweep.poll() is None:
            time.sleep(0.05)
        os.killpg(sweep.pid, signal.SIGSTOP)
        time.sleep(1.5)
        sweep.send_signal(signal.SIGCONT)  # the scheduler wakes first
        time.sleep(2.5)
        os.killpg(sweep.pid, signal.SIGCONT)
        (tmp_path / "woken").touch()
        try:
            assert sweep.communicate(timeout=PATIENCE)[0].strip() == b"[7]"
        finally:
            sweep.kill()
    assert (tmp_path / "started").read_text() == "once "


@pytest.mark.skipif(os.name == "nt", reason="needs SIGHUP")
def test_signals_raise_unless_they_are_ignored():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)  # as nohup does
    try:
        with pytest.raises(Terminated) as caught, raising_on_signals():
            signal.raise_signal(signal.SIGHUP)
            signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGHUP, before)
    assert caught.value.code == 143
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_local_cluster_admits_no_one_without_its_certificate():
    with connect(None, workers=1) as client:
        address = client.scheduler.address
        assert client.submit(abs, -3).result() == 3
        with pytest.raises(FatalCommClosedError, match="certificate"):
            Client(address, security=Security.temporary(), timeout=1, set_as_default=False)
        with pytest.raises(OSError):
            Client(address.replace("tls://", "tcp://"), timeout=1, set_as_default=False)


def test_a_local_cluster_listens_only_where_it_asks_for_its_certificate():
    def listening(pid):
        return {own.laddr.port for own in psutil.net_connections() if (own.pid, own.status) == (pid, "LISTEN")}

    before = listening(os.getpid())
    with connect(None, workers=1) as client:
        ((address, pid),) = client.run(os.getpid).items()
        secured = [client.scheduler.address, client.cluster.workers[0].address, address]
        assert all(own.startswith("tls://") for own in secured)
        assert (listening(os.getpid()) - before) | listening(pid) == {int(own.rpartition(":")[2]) for own in secured}
