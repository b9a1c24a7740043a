"""What one task does, step by step. `task.py` takes the steps in this order:

1. `records.py` removes events or cells, and rebuilds features or sequences from what is left.
2. `representation.py` turns each person's record into a row of numbers.
3. `imputation.py` fills the gaps.
4. `fitting.py` oversamples, and fits the models.
5. `repairs.py` makes degraded copies to train on, or recalibrates.
6. `scoring.py` predicts for the test persons.
"""

from ehrlake.experiment.pipeline.records import Fold, check_mechanisms, prepare
from ehrlake.experiment.pipeline.task import Experiment, run_task

__all__ = ["Experiment", "Fold", "check_mechanisms", "prepare", "run_task"]
