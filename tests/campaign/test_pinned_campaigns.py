"""Campaigns behave as they did when pinned_campaigns.json was written."""

import json
from pathlib import Path

import pinned_campaigns
import pytest

PINS = json.loads(Path(pinned_campaigns.__file__).with_suffix(".json").read_text(encoding="utf-8"))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", pinned_campaigns.CASES)
def test_a_campaign_keeps_its_pins(name):
    assert pinned_campaigns.summary(*pinned_campaigns.CASES[name]) == PINS[name]
