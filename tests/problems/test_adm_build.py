"""`build-adm` from end to end, on small archives in the official layout that are served on loopback."""

import hashlib
import io
import os
import subprocess
import sys
import threading
import tracemalloc
import zipfile
from argparse import ArgumentParser
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
import torch
from filelock import FileLock

from dal_wild.cli.benchmark import add_build_arguments, build_oracle
from dal_wild.problems.adm import build, data
from dal_wild.problems.adm.build import MemberTraining, build_adm
from dal_wild.problems.adm.lite import adm_lite
from dal_wild.problems.adm.oracle import SPACE, Networks, Recipe, is_built, load_adm, oracle_path, write_arrays

TINY = {"members": 2, "width": 8, "depth": 2, "epochs": 4, "batch_size": 4, "device": "cpu"}
X = SPACE.sample(12, seed=0)


def layout(geometries, spectra, train):
    """The official archive's files, from lines of CSV."""
    return {
        "ADM/data_g.csv": geometries[:train],
        "ADM/data_s.csv": spectra[:train],
        "ADM/testset/test_g.csv": geometries[train:],
        "ADM/testset/test_s.csv": spectra[train:],
    }


def lines(table):
    return [",".join(f"{value:.5f}" for value in row) for row in table]


FILES = layout(lines(X), lines(np.pad(adm_lite(X), [(0, 0), (0, 1)])), train=9)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, rows in files.items():
            archive.writestr(name, "".join(row + "\n" for row in rows))
    return buffer.getvalue()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def command(*words):
    parser = ArgumentParser()
    add_build_arguments(parser)
    return build_oracle(parser.parse_args(words))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DAL_WILD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def archive(tmp_path):
    (path := tmp_path / "ADM.zip").write_bytes(zipped(FILES))
    return path


@pytest.fixture
def server(monkeypatch):
    """Stands in for the official host. It announces `content`, and sends it up to `cut`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.requests += 1
            self.send_response(host.status)
            self.send_header("Content-Length", str(len(host.content)))
            self.end_headers()
            self.wfile.write(host.content[: host.cut])

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as host:
        host.content, host.cut, host.status, host.requests = zipped(FILES), None, 200, 0
        monkeypatch.setattr(data, "URL", f"http://127.0.0.1:{host.server_port}/ADM.zip")
        monkeypatch.setattr(data, "SHA256", sha256(host.content))
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()


@pytest.fixture
def epochs(monkeypatch):
    """Records each epoch trained, with a checkpoint after each, and interrupts at `stop`."""

    class Log(list):
        stop = None

    log, train_epoch = Log(), MemberTraining.train_epoch

    def spy(member):
        if (member.index, member.epoch) == log.stop:
            log.stop = None
            log.clear()
            raise KeyboardInterrupt
        log.append((member.index, member.epoch))
        return train_epoch(member)

    monkeypatch.setattr(MemberTraining, "train_epoch", spy)
    monkeypatch.setattr(build, "CHECKPOINT_SECONDS", 0)
    return log


def test_before_a_build_the_error_says_what_to_do():
    assert not is_built()
    with pytest.raises(FileNotFoundError, match=r"dal-wild build-adm.*adm_lite"):
        load_adm()


def test_the_whole_path_on_real_rows(server, capsys):
    paths = [Path(os.environ.get("DAL_WILD_DATA", ""), "adm", f"sample_{part}.csv") for part in "gs"]
    if not all(path.is_file() for path in paths):
        pytest.skip("needs adm/sample_g.csv and adm/sample_s.csv in the folder named by DAL_WILD_DATA")
    server.content = zipped(layout(*(path.read_text().splitlines() for path in paths), train=56))
    options = ["--members=2", "--width=32", "--depth=2", "--epochs=40", "--rate=0.01", "--device=cpu"]
    assert command("--sha256", sha256(server.content), *options) == 0

    x, y = (np.loadtxt(path, delimiter=",")[:, :2000] for path in paths)
    problem, (out, err) = load_adm(), capsys.readouterr()
    errors = (problem(x) - y) ** 2
    assert (problem.name, problem.dim_x, problem.dim_y) == ("adm", 14, 2000)
    assert f"Test MSE: {errors[56:].mean():.2e}" in out and problem.identity in out and "not the official data" in out
    assert errors[:56].mean() < 0.7 * y[:56].var(axis=0).mean()
    assert "B/s" in err and "Member 2 of 2" in err


def test_a_repeated_build_neither_downloads_nor_trains(server, epochs):
    assert build_adm(**TINY) == build_adm(**TINY)
    assert server.requests == 1 and len(epochs) == 8


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"cut": 1000}, "Could not download"), ({"status": 404}, "404"), ({"content": b"other"}, "wrong checksum")],
)
def test_a_bad_download_leaves_nothing_behind(server, fault, message):
    vars(server).update(fault)
    with pytest.raises(ValueError, match=message):
        build_adm(**TINY)
    assert {path.name for path in oracle_path().parent.iterdir()} <= {"build.lock"}


def test_a_zip_and_its_folders_give_one_oracle(archive, tmp_path):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(tmp_path / "unpacked")
    identities = set()
    for source in (archive, tmp_path / "unpacked", tmp_path / "unpacked" / "ADM"):
        identities.add(build_adm(source, **TINY)["identity"])
        oracle_path().unlink()
    assert len(identities) == 1


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("data_g", lambda rows: [row + ",0" for row in rows], "15 columns, not 14"),
        ("data_s", lambda rows: [row.rsplit(",", 1)[0] for row in rows], "2000 columns, not 2001"),
        ("data_g", lambda rows: lines(X[:9, ::-1]), "should be height"),
        ("data_s", lambda rows: [*rows[:-1], rows[-1][:5001]], "truncated"),
        ("data_s", lambda rows: rows[:-1], "has 9 rows but .* has 8"),
        ("data_s", lambda rows: lines(np.full((9, 2001), 50.0)), r"absorptivity in \[0, 1\]"),
        ("testset/test_g", lambda rows: [",".join(SPACE.names), *rows], "bare numbers"),
        ("testset/test_s", lambda rows: [*rows[:-1], "nan" + rows[-1][7:]], "NaN or infinity in row 3"),
        ("testset/test_s", lambda rows: [], "empty"),
    ],
)
def test_a_bad_table_is_named(archive, name, edit, message):
    member = f"ADM/{name}.csv"
    archive.write_bytes(zipped(FILES | {member: edit(FILES[member])}))
    with pytest.raises(ValueError, match=message) as caught:
        build_adm(archive, **TINY)
    assert member in str(caught.value) and not is_built()


@pytest.mark.parametrize("missing", FILES)
def test_a_missing_table_is_named(archive, missing):
    archive.write_bytes(zipped({name: rows for name, rows in FILES.items() if name != missing}))
    with pytest.raises(FileNotFoundError, match=missing):
        build_adm(archive, **TINY)


@pytest.mark.parametrize("damage", [lambda zip_: zip_[:9000], lambda zip_: zip_[:9000] + bytes(50) + zip_[9050:]])
def test_a_truncated_or_damaged_zip(archive, damage):
    archive.write_bytes(damage(archive.read_bytes()))
    with pytest.raises(ValueError, match="truncated"):
        build_adm(archive, **TINY)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"sha256": "0" * 64}, "wrong checksum"),
        ({"sha256": "abc"}, "64 hexadecimal"),
        ({"epochs": 0}, "epochs must be"),
        ({"rate": float("nan")}, "rate must be"),
        ({"device": "gpu"}, "Cannot train on device 'gpu'"),
        ({"device": "cuda:99"}, "Cannot train on device"),
    ],
)
def test_bad_options(archive, option, message):
    with pytest.raises(ValueError, match=message):
        build_adm(archive, **TINY | option)


def test_bad_places(archive, tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match="no zip or folder"):
        build_adm(tmp_path / "absent.zip", **TINY)
    with FileLock(oracle_path().with_name("build.lock")), pytest.raises(ValueError, match="Another build"):
        build_adm(archive, **TINY)
    monkeypatch.setenv("DAL_WILD_CACHE", str(archive))
    with pytest.raises(ValueError, match="Set DAL_WILD_CACHE"):
        build_adm(archive, **TINY)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_resumed_build_equals_an_uninterrupted_one(archive, epochs, damaged):
    whole = build_adm(archive, **TINY)
    oracle_path().unlink()
    epochs.stop = (1, 2)
    with pytest.raises(KeyboardInterrupt):
        build_adm(archive, **TINY)
    assert not is_built()
    if damaged:
        next(oracle_path().parent.glob("checkpoints-*/member1.npz")).write_bytes(b"")
    assert build_adm(archive, **TINY) == whole
    assert epochs == [(1, epoch) for epoch in range(0 if damaged else 2, 4)]
    assert not list(oracle_path().parent.glob("checkpoints-*"))


def test_other_data_never_resumes_a_checkpoint(archive, epochs):
    epochs.stop = (1, 2)
    with pytest.raises(KeyboardInterrupt):
        build_adm(archive, **TINY)
    archive.write_bytes(zipped(FILES | {"ADM/data_s.csv": FILES["ADM/data_s.csv"][::-1]}))
    build_adm(archive, **TINY)
    assert len(epochs) == 8


def test_the_test_split_has_no_say_in_training(archive):
    first = build_adm(archive, **TINY)
    archive.write_bytes(zipped(FILES | {"ADM/testset/test_s.csv": FILES["ADM/data_s.csv"][:3]}))
    second = build_adm(archive, **TINY)
    assert first["identity"] == second["identity"] and first["test_mse"] != second["test_mse"]


def test_another_build_has_another_identity_and_keeps_the_first(archive):
    first = build_adm(archive, **TINY)["identity"]
    assert build_adm(archive, seed=1, **TINY)["identity"] == load_adm().identity != first
    oracle_path().with_name(f"oracle-{first}.npz").replace(oracle_path())
    assert load_adm().identity == first


def test_a_failed_write_keeps_the_oracle(archive, monkeypatch):
    identity = build_adm(archive, **TINY)["identity"]

    def full_disk(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_arrays(oracle_path(), {"a": np.zeros(1)}, {})
    assert load_adm().identity == identity


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda arrays: {"bias0": arrays["bias0"] + 1}, "do not match their hash"),
        (lambda arrays: {"bias0": np.array([None])}, "damaged"),  # an object array needs pickle
        (lambda arrays: {"note": np.array('{"format": 99, "identity": ""}')}, "format 99"),
    ],
)
def test_a_bad_oracle_is_refused_and_can_be_rebuilt(archive, edit, message):
    identity = build_adm(archive, **TINY)["identity"]
    with np.load(oracle_path(), allow_pickle=False) as stored:
        arrays = dict(stored)
    np.savez(oracle_path(), **arrays | edit(arrays))
    with pytest.raises(ValueError, match=f"{message}.*build-adm"):
        load_adm()
    assert build_adm(archive, **TINY)["identity"] == identity


def test_numpy_and_torch_are_one_network():
    x, y = (torch.tensor(part, dtype=torch.float32) for part in (SPACE.encode(X), adm_lite(X)))
    member = MemberTraining(0, Recipe(width=16, depth=3, rate=0.05), x, y)
    member.train_epoch()
    networks = Networks({name: weight.detach().numpy()[None] for name, weight in member.weights.items()})
    expected = member(x).detach().clip(0, 1).numpy()
    np.testing.assert_allclose(networks(np.tile(X, (90, 1))), np.tile(expected, (90, 1)), atol=1e-5)


def test_the_problem_travels_without_its_file_or_torch(archive):
    build_adm(archive, **TINY)
    problem = load_adm()
    oracle_path().unlink()
    code = (
        "import pickle, sys, numpy as np; problem, x, y = pickle.load(sys.stdin.buffer);"
        "assert np.allclose(problem(x), y, atol=1e-6) and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], input=cloudpickle.dumps((problem, X, problem(X))), check=True)


def test_reading_takes_less_memory_than_the_text(archive):
    row = ",".join(["0.123456789012345678901"] * 2001)
    archive.write_bytes(zipped(layout(lines(X[:1]) * 300, [row] * 300, train=290)))
    tracemalloc.start()
    train, _ = data.read_data(archive)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * train.y.nbytes < 290 * len(row)
