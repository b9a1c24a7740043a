"""A command's twin in Python, in a process that has imported nothing else."""

from tests.benchmarks.clock import clock


def python_twin(call):
    import ehrlake

    with clock():
        eval(f"ehrlake.{call}", {"ehrlake": ehrlake})
