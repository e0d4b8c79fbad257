import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import dal_wild as dw
from dal_wild.benchmark.fingerprint import Fingerprint

# Each defines f, and has a hole for a number that changes what f returns.
SOURCES = {
    "constant": "def f(x): return x * {}",
    "global": "A = {}\ndef f(x): return x * A",
    "global in a comprehension": "A = {}\ndef f(x): return [v * A for v in x]",
    "default": "def f(x, a={}): return x * a",
    "keyword default": "def f(x, *, a={}): return x * a",
    "closure": "f = (lambda a: lambda x: x * a)({})",
    "helper": "def g(x): return x * {}\ndef f(x): return g(x)",
    "recursive": "def f(x, n=1): return f(x, n - 1) if n else x * {}",
    "cached helper": "import functools\n@functools.cache\ndef g(): return {}\ndef f(x): return x * g()",
    "partial": "import functools, numpy\nf = functools.partial(numpy.multiply, {})",
    "vectorised": "import numpy\nf = numpy.vectorize(lambda x: x * {})",
    "large array": "import numpy\nA = numpy.zeros(5000)\nA[2500] = {}\ndef f(x): return x * A.sum()",
    "set": "A = {{'a', 'b', 'c', {}}}\ndef f(x): return x in A",
    "frame": "import pandas\nT = pandas.DataFrame({{'a': [{}.0], 'b': ['text']}})\ndef f(x): return x * T.a[0]",
    "instance": "class C:\n def __init__(s, a): s.a = a\n def __call__(s, x): return x * s.a\nf = C({})",
    "method body": "class C:\n def g(s): return {}\n def f(s, x): return x * s.g()\nf = C().f",
    "static method": "class C:\n @staticmethod\n def g(): return {}\ndef f(x): return x * C.g()",
    "dataclass": "import dataclasses as d\n@d.dataclass\nclass C:\n a: int = {}\nc = C()\nf = lambda x: x * c.a",
    "torch module": "import torch\nn = torch.nn.Linear(1, 1, bias=False)\nn.weight.data.fill_({})\nf = n",
    "logging": "import logging\nlog = logging.getLogger('a')\ndef f(x):\n log.info('x')\n return x * {}",
}


def digest(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return Fingerprint(namespace["f"]).digest


@pytest.mark.parametrize("kind", SOURCES)
def test_a_change_is_seen_and_a_comment_is_not(kind):
    source = SOURCES[kind]
    assert digest(source.format(2)) == digest("# a comment\n\n" + source.format(2)) != digest(source.format(3))


def test_a_fitted_model_counts_by_what_it_learned():
    x = np.arange(20.0)[:, None]

    def fitted(y):
        return Fingerprint(DecisionTreeRegressor(random_state=0).fit(x, y).predict).digest

    assert fitted(x**2) == fitted(x**2) != fitted(x**3)


@pytest.mark.parametrize(
    "source",
    ["import physics\ndef f(x): return physics.drag(x)", "def f(x):\n from physics import drag\n return drag(x)"],
)
def test_a_module_is_followed_and_the_hash_is_the_same_in_every_process(source, tmp_path):
    script = f"{source}\nfrom dal_wild.benchmark.fingerprint import Fingerprint\nprint(Fingerprint(f).digest)"

    def in_new_process(factor):
        (tmp_path / "physics.py").write_text(f"def drag(x):\n    return {factor} * x if x in {{'a', 'b', 'c'}} else 0")
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path)

    assert in_new_process(2) == in_new_process(2) != in_new_process(3)


def test_what_cannot_be_fingerprinted_asks_for_an_identity(tmp_path):
    problem = dw.Problem("locked", partial(lambda lock, x: x, threading.Lock()), {"a": (0, 1)})
    with pytest.raises(ValueError, match=r"'locked' cannot be fingerprinted.*identity"):
        dw.run_sweep([problem], ["random"], out=tmp_path)
