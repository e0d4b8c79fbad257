"""A simulated spray dryer, whose nozzle clogs when a fast feed meets a low heat."""

from typing import Any

import numpy as np

import dal_wild as dw

SPACE: dict[str, dict[str, Any]] = {
    "inputs": {
        "heat": {"low": 110, "high": 190, "step": 5},
        "feed": {"low": 2, "high": 10, "scatter": 0.2},
        "sugar": [20, 80],
        "lot": ["A", "B & #2"],
    },
    "derived": {"dry yield": "yield * (1 - moisture / 100)"},
}
GOAL = {"maximize": "yield", "where": ["moisture <= 3", "`dry yield` >= 60"]}
NAMES = list(SPACE["inputs"])


def dryer_campaign() -> dw.Campaign:
    campaign = dw.Campaign(["yield", "moisture"], SPACE)
    runs = campaign.ask(50)
    noise = np.random.default_rng(0).normal(size=(2, len(runs)))
    runs["yield"] = 85 - ((runs["heat"] - 150) / 10) ** 2 - (runs["feed"] - 7) ** 2 - runs["sugar"] / 10 + noise[0]
    runs["moisture"] = np.exp(1 + (runs["feed"] - 6) / 10 - (runs["heat"] - 150) / 70) + 0.1 * noise[1]
    runs = runs.astype({"yield": object, "moisture": object})
    runs.loc[(runs["feed"] > 7) & (runs["heat"] < 140), ["yield", "moisture"]] = "failed"
    campaign.tell(runs)
    return campaign
