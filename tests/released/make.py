"""Write the files in this folder. Run it here, with the released code on PYTHONPATH: see README.md."""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import own

import dal_wild as dw

SPACE = """
[inputs]
resin = { low = 40, high = 80 }
filler = { low = 0, high = 40 }
temperature = { levels = [60, 80, 100] }
catalyst = { categories = ["Pt", "Pd", "none"] }

[[constraints]]
sum = ["resin", "filler"]
at_most = 100
"""
SWEEP = {"gammas": [4], "seeds": [0], "steps": 2, "preset": "tiny", "k": 5, "n_start": 10, "n_test": 50}


def as_plain(frame):
    """A DataFrame as JSON data, with every digit kept and None for an empty cell."""
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def recipes(rng, count):
    """Lines of a German spreadsheet: semicolons and decimal commas. Some break the constraint."""
    for _ in range(count):
        cells = [f"{rng.uniform(40, 70):.1f}", f"{rng.uniform(0, 40):.2f}", rng.choice(["60", "80", "100"])]
        yield ";".join([*cells, rng.choice(["Pt", "Pd", "none"])]).replace(".", ",")


def lab_campaign(scratch):
    rng = np.random.default_rng(0)
    results = [f"{rng.uniform(20, 60):.2f};{rng.uniform(1, 3):.3f}".replace(".", ",") for _ in range(14)]
    results[3], results[5], results[13] = "failed;failed", "41,5;", ";"
    notes = ["", "", "Grüße; cloudy", "burnt", "=A1", *[""] * 9]
    runs = [f'S-{i:02};{recipe};{results[i]};"{notes[i]}"' for i, recipe in enumerate(recipes(rng, 14))]
    pool = [f"{recipe};lot {i}" for i, recipe in enumerate(recipes(rng, 20))]
    inputs = "resin;filler;temperature;catalyst"
    (scratch / "runs.csv").write_text("\n".join([f"sample;{inputs};strength;density;notes", *runs]), encoding="utf-8")
    (scratch / "pool.csv").write_text("\n".join([f"{inputs};supplier", *pool]), encoding="utf-8")
    (scratch / "space.toml").write_text(SPACE, encoding="utf-8")

    files = {"data": scratch / "runs.csv", "pool": scratch / "pool.csv"}
    campaign = dw.Campaign(["strength", "density"], scratch / "space.toml", **files, method="gsx", seed=7)
    batch = campaign.ask(4)
    campaign.tell(batch[:2].assign(strength=[33.25, "failed"], density=[1.75, "failed"]))
    campaign.save("lab.json")


def simulate(run):
    if run["mesh"] == 2:
        raise RuntimeError("the solver did not converge")
    lift = np.log10(run["speed"]) * run["angle"] + (run["flap"] == "down")
    return {"lift": lift, "drag": np.nan if run["angle"] > 12 else run["angle"] ** 2 / run["mesh"]}


def simulator_campaign():
    space = {
        "speed": dw.Real(1, 1000, log=True),
        "angle": (-5, 15),
        "mesh": dw.Integer(2, 6),
        "flap": dw.Categorical(["up", "down"]),
    }
    dw.Campaign(["lift", "drag"], space, seed=3).run(simulate, budget=20, k=10, path="simulator.json")


def read_campaign(path):
    campaign = dw.Campaign.load(path)
    status = campaign.status()
    expected = {
        "data": as_plain(campaign.data),
        "describe": campaign.describe(),
        "counts": [status.done, status.pending, status.failed],
        "seed": campaign.seed,
        "method": campaign.method.name,
    }
    if path == "lab.json":
        expected["rest_of_pool"] = as_plain(campaign.ask(100))
    return expected


def sweep():
    dw.run_sweep(["robo", "foil"], ["random", "qbc"], **SWEEP, out="results", workers=1)
    dw.run_sweep([own.beam], [own.outermost], **SWEEP, out="results", workers=1)
    return as_plain(dw.load_results("results", details=True))


def oracle(scratch):
    from dal_wild.problems.adm_build import build_adm  # its place in the released code

    lite = dw.get_problem("adm_lite")
    (scratch / "testset").mkdir()
    for stem, rows in {"data": 12, "testset/test": 4}.items():
        x = lite.space.sample(rows, seed=rows)
        np.savetxt(scratch / f"{stem}_g.csv", x, delimiter=",")
        np.savetxt(scratch / f"{stem}_s.csv", np.pad(lite(x), [(0, 0), (0, 1)], "edge"), "%.5f", ",")
    os.environ["DAL_WILD_CACHE"] = "cache"
    build_adm(scratch, members=2, width=2, depth=2, epochs=5, rate=0.05, device="cpu", progress=False)
    Path("cache/adm/build.lock").unlink(missing_ok=True)

    adm = dw.get_problem("adm")
    x = adm.space.sample(3, seed=0)
    return {"identity": adm.identity, "x": x.tolist(), "every_100th_label": adm(x)[:, ::100].tolist()}


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        lab_campaign(Path(folder))
        simulator_campaign()
        expected = {name: read_campaign(name) for name in ("lab.json", "simulator.json")}
        expected |= {
            "python": list(sys.version_info[:2]),
            "grid": SWEEP,
            "results": sweep(),
            "adm": oracle(Path(folder)),
        }
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in expected.items()]
    Path("expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
