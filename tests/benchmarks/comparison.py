"""The rows of the benchmark's table, and the check that two answers agree."""

import numpy as np


def compared(work, ours, beside, theirs, target=None, most_megabytes=np.inf):
    ratio = theirs.seconds / ours.seconds
    met = target and ratio >= target and ours.megabytes < most_megabytes
    return {
        "Work": work,
        "ehrlake": cost(ours),
        "Beside": beside,
        "Its cost": cost(theirs),
        "Speed": f"{ratio:.1f}x" if ratio < 100 else f"{ratio:,.0f}x",
        "Memory": f"{ours.megabytes / theirs.megabytes:.2f}",
        "Target": f"{target}x, {verdict(met)}" if target else "",
    }


def verdict(met):
    return "met" if met else "**missed**"


def cost(measured):
    seconds = measured.seconds
    shown = f"{seconds:,.{2 if seconds < 1 else 1 if seconds < 100 else 0}f}"
    return f"{shown} s{'†' if measured.scaled else ''}, {measured.megabytes:,.0f} MB"


def agree(what, ours, theirs, *, within=0.0, relative=0.0):
    """Stop the benchmark if two answers differ. Gives their largest difference."""
    np.testing.assert_allclose(ours, theirs, atol=within, rtol=relative, err_msg=what)
    return float(np.nanmax(np.abs(np.subtract(ours, theirs))))
