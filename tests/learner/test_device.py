"""The choice of device. The cards here are mocks: they stand in for one that works and for two that do not."""

import pytest
import torch

import dal_wild as dw
from dal_wild.learner.device import LARGE_NETWORKS, card_fault, get_device


@pytest.fixture
def card(monkeypatch):
    """Call it with what the mock card does to a new tensor. It returns the list of the tensors asked for."""
    ones, asked = torch.ones, []

    def install(effect):
        def on_the_card(*shape, device=None, **options):
            if str(device) != "cuda":
                return ones(*shape, device=device, **options)
            asked.append(shape)
            return effect(ones(*shape, **options))

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch, "ones", on_the_card)
        return asked

    card_fault.cache_clear()
    yield install
    card_fault.cache_clear()


def too_old(tensor):
    raise RuntimeError("CUDA error: no kernel image is available\nFor debugging consider ...")


def test_auto_takes_a_working_card_only_for_large_networks(card):
    asked = card(lambda tensor: tensor)
    assert get_device("auto").type == get_device("auto", LARGE_NETWORKS - 1).type == "cpu"
    assert get_device("cpu", LARGE_NETWORKS).type == "cpu"
    assert not asked
    assert get_device("auto", LARGE_NETWORKS).type == get_device("cuda").type == "cuda"
    assert len(asked) == 1


@pytest.mark.parametrize(
    ("effect", "cause"), [(too_old, "no kernel image is available\\."), (torch.zeros_like, "wrong")]
)
def test_a_broken_card_is_passed_over_or_refused(card, effect, cause):
    card(effect)
    with pytest.warns(UserWarning, match=cause):
        assert get_device("auto", LARGE_NETWORKS).type == "cpu"
    with pytest.raises(ValueError, match=cause):
        get_device("cuda")


def test_without_a_card(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert get_device("auto", LARGE_NETWORKS).type == "cpu"
    with pytest.raises(ValueError, match="sees no GPU"):
        get_device("cuda")


def test_a_default_run_never_touches_the_card(card):
    expected = dw.run_al("sine", "gsxy", 2, steps=1, preset="tiny", device="cpu").curve
    asked = card(too_old)
    assert dw.run_al("sine", "gsxy", 2, steps=1, preset="tiny").curve.equals(expected)
    assert not asked
