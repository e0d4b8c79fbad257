"""Deep active learning for regression, benchmarked in the wild"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.5.0"

# Each public name loads its module on first use, so that `import dal_wild` pulls in neither torch nor Dask.
_HOMES = {
    "Categorical": "space.inputs",
    "Integer": "space.inputs",
    "Levels": "space.inputs",
    "Real": "space.inputs",
    "Space": "space.core",
    "Problem": "problems.core",
    "PROBLEMS": "problems.registry",
    "get_problem": "problems.registry",
    "Ensemble": "learner.ensemble",
    "ModuleRegressor": "learner.nn.modules",
    "Surrogate": "learner.surrogate",
    "Context": "methods.core",
    "Method": "methods.core",
    "PoolRequest": "methods.core",
    "Proposer": "methods.propose",
    "METHODS": "methods.registry",
    "select": "selection",
    "run_al": "benchmark.loop",
    "load_results": "benchmark.store",
    "run_sweep": "benchmark.sweep",
    "summarize": "analysis.metrics",
    "compare": "analysis.comparison",
    "rank": "analysis.ranking",
    "Campaign": "campaign.core",
    "Command": "runner.command",
    "SimulatorError": "runner.simulator",
    "replay_table": "benchmark.replay",
    "benchmark_table": "benchmark.replay",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from .analysis.metrics import summarize as summarize
    from .analysis.comparison import compare as compare
    from .analysis.ranking import rank as rank
    from .campaign.core import Campaign as Campaign
    from .runner.command import Command as Command
    from .runner.simulator import SimulatorError as SimulatorError
    from .benchmark.replay import benchmark_table as benchmark_table
    from .benchmark.replay import replay_table as replay_table
    from .learner.ensemble import Ensemble as Ensemble
    from .benchmark.loop import run_al as run_al
    from .learner.nn.modules import ModuleRegressor as ModuleRegressor
    from .learner.surrogate import Surrogate as Surrogate
    from .methods.core import Context as Context
    from .methods.core import Method as Method
    from .methods.core import PoolRequest as PoolRequest
    from .methods.propose import Proposer as Proposer
    from .methods.registry import METHODS as METHODS
    from .problems.core import Problem as Problem
    from .problems.registry import PROBLEMS as PROBLEMS
    from .problems.registry import get_problem as get_problem
    from .selection import select as select
    from .space.inputs import Categorical as Categorical
    from .space.inputs import Integer as Integer
    from .space.inputs import Levels as Levels
    from .space.inputs import Real as Real
    from .space.core import Space as Space
    from .benchmark.store import load_results as load_results
    from .benchmark.sweep import run_sweep as run_sweep
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'dal_wild' has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
