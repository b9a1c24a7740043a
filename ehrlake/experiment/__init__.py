"""An evaluation as a list of seeded tasks, the runner that maps them, and their analysis.

`evaluation.py` leads the way: `plan.py` settles the settings and `tasks.py` lists the work.
`runner/` takes each task through `pipeline/`, `store.py` keeps what is finished, `collection.py`
makes runs of it, and `analysis/` makes tables of the runs.
"""
