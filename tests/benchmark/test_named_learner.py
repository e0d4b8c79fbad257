"""A learner of one's own, named as `module:name`."""

import pytest
from sklearn.linear_model import Ridge

import dal_wild as dw
from dal_wild.benchmark.jobs import plan_jobs
from dal_wild.benchmark.settings import read_settings
from dal_wild.errors import InputError

SOURCE = """
from sklearn.linear_model import Ridge
from torch import nn

Model = Ridge(alpha=3.0)
module = nn.Linear(4, 2)

def made():
    return Ridge(alpha=3.0)

def sized(inputs, outputs):
    return nn.Linear(inputs, outputs)

class Net(nn.Sequential):
    def __init__(self, inputs, outputs, width=8):
        super().__init__(nn.Linear(inputs, width), nn.Tanh(), nn.Linear(width, outputs))

def broken():
    return 1 / 0

number = 3
"""
GRID = {"problems": "robo", "methods": "random", "seeds": "0 1", "steps": 1}


@pytest.fixture(autouse=True)
def models(lab):
    (lab / "lab_models.py").write_text(SOURCE)


@pytest.mark.parametrize("name", ["Model", "made"])
def test_a_name_gives_the_curve_of_the_model_itself(name):
    named = dw.run_al("robo", "gsx", 4, steps=1, learner=f"lab_models:{name}")
    assert named.curve.equals(dw.run_al("robo", "gsx", 4, steps=1, learner=Ridge(alpha=3.0)).curve)


@pytest.mark.parametrize("name", ["module", "sized", "Net"])
def test_a_module_fits_the_problem_and_is_the_same_in_every_run(name):
    first, second = (job.plan for job in plan_jobs(read_settings(**GRID, learner=f"lab_models:{name}")))
    assert first.preset == "custom"
    weights = list(first.model.module.parameters())
    assert (weights[0].shape[1], len(weights[-1])) == (4, 2)
    assert weights[0].equal(next(second.model.module.parameters()))


def test_the_file_names_a_learner_whose_settings_can_be_varied(tmp_path):
    file = tmp_path / "settings.ini"
    file.write_text("[study]\npreset = tiny\nLearner = lab_models:Model\nvary = alpha=1,10")
    assert [job.plan.model.alpha for job in plan_jobs(read_settings(file, **GRID))] == [1, 10, 1, 10]
    assert read_settings(file, preset="Paper")["preset"] == "paper"


def test_a_library_class_has_settings_in_capitals():
    jobs = plan_jobs(read_settings(**GRID, learner="sklearn.svm:SVR", vary="C=1,10"))
    assert [job.plan.model.C for job in jobs] == [1, 10, 1, 10]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("broken", r"broken\(\) raised ZeroDivisionError"), ("number", "needs `fit`"), ("absent", "Cannot import")],
)
def test_a_name_that_gives_no_model_says_why(name, cause):
    with pytest.raises(InputError, match=cause):
        dw.run_al("robo", "random", steps=1, learner=f"lab_models:{name}")
