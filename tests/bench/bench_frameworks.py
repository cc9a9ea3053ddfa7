"""What the real rls-prof costs TRL's GRPO and Lightning, by the method of bench_training.py.

GRPO is examples/grpo.py, and Lightning trains a small perceptron. Both models are so small that most of the
time is the framework's own, which is the worst case for a profiler.
"""

import os
from functools import partial

from bench_training import main, measure_modes
from timing import FRAMEWORKS_PYTHON

WORKLOADS = {
    "GRPO": {"algorithm": "GRPO", "steps": 40, "rounds": 60, "python": FRAMEWORKS_PYTHON},
    "Lightning": {"algorithm": "Lightning", "steps": 1500, "rounds": 60, "python": FRAMEWORKS_PYTHON},
}

if __name__ == "__main__":
    os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    main(__doc__, WORKLOADS, {"modes": partial(measure_modes, modes=["sample"])})
