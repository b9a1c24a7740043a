"""Maps a function over tasks: in this process, on local cores or on a Dask cluster."""

from ehrlake.experiment.runner.choice import Runner
from ehrlake.experiment.runner.dask_cluster import cluster

__all__ = ["Runner", "cluster"]
