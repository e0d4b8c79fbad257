"""Writes this folder's files. It ran once, with release 0.3.0; see ../README.md."""

import json
import warnings
from pathlib import Path

import numpy as np

import dal_wild as dw

warnings.simplefilter("ignore")
assert dw.__version__ == "0.3.0"


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def read_back(name):
    campaign = dw.Campaign.load(name)
    status = campaign.status(trend=False)
    return {
        "data": cells(campaign.data),
        "counts": [status.done, status.pending, status.failed],
        "describe": campaign.describe(),
        "seed": campaign.seed,
        "method": campaign.method.name,
        "next": cells(campaign.ask(2, **({} if name == "sobol.json" else {"fix": {"Oven": 60}}))),
    }


space = {
    "inputs": {
        "resin": {"low": 20, "high": 80, "step": 0.5},
        "filler": [0, 60],
        "wax": [0, 20],
        "solvent": ["water", "ethanol"],
        "Oven": {"levels": [40, 60, 80], "per_batch": True},
    },
    "follows": {"mass": {"input": "solvent", "values": {"water": 18, "ethanol": 46}}},
    "constraints": ["resin + filler + wax == 100", "wax * mass <= 700"],
    "targets": {"gloss": {"low": 0, "high": 100, "standard_error": "gloss_se"}, "haze": {"scale": "log"}},
}
paint = dw.Campaign(["gloss", "haze"], space, seed=4, method="gsx")
runs = paint.ask(14)[:12]
runs = runs.assign(
    gloss=(runs["resin"] - runs["wax"] / 2).round(1), gloss_se=0.5, haze=np.exp(runs["filler"] / 20).round(2)
)
runs = runs.astype({"gloss": object, "haze": object}).assign(operator="AB")
runs.loc[3, ["gloss", "haze"]] = "failed"
runs.loc[5, "haze"] = None
paint.tell(runs)
paint.save("paint.json")

Path("units.csv").write_text(
    "Load;Share;Sag (mm)\n12,5 N;43%;1,5\n20 N;60%;2,25\n31,5 N;15%;4\n8 N;80%;0,5\n", encoding="utf-8"
)
sobol = dw.Campaign("Sag (mm)", data="units.csv", method="sobol", seed=2)
sobol.run(lambda run: run["Load"] / 8, budget=3, k=3, path="sobol.json")
sobol.ask(2)
sobol.save()
Path("units.csv").unlink()

grid = {"gammas": [4], "seeds": [0], "steps": 2, "preset": "tiny", "noise": 0.1, "vary": {"k": [10, 20]}}
dw.run_sweep(["robo"], ["qbc"], **grid, out="results", workers=1, progress=False)

expected = {name: read_back(name) for name in ("paint.json", "sobol.json")}
expected["results"] = cells(dw.load_results("results", details=True))
Path("expected.json").write_text(json.dumps(expected) + "\n", encoding="utf-8")
