"""The loops over ranked persons, compiled. Each runs on one thread and releases the GIL.

`slots[starts[s]:ends[s]]` are the slots of subset s by falling probability, as `Sample.ranked`
gives them. A slot's influence is the derivative of a statistic by that slot's weight.
"""

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.compiling import compiled

_NEWTON_STEPS = 200
_CONVERGED = 1e-9


@compiled
def deal(order: Ints, first: Ints, by_row: Ints, subset: Ints, starts: Ints) -> tuple[Ints, Ints]:
    """Deal rows out to their subsets in the given order, so that one sort serves all subsets."""
    slots = np.zeros(len(subset), np.int64)
    ends = starts[:-1].copy()
    for row in order:
        for slot in by_row[first[row] : first[row + 1]]:
            slots[ends[subset[slot]]] = slot
            ends[subset[slot]] += 1
    return slots, ends


@compiled
def _tie(start: int, end: int, score: Floats, label: Mask) -> tuple[int, int]:
    """Where the run of equal scores from `start` stops, and how many cases it holds."""
    stop, cases = start, 0
    while stop < end and score[stop] == score[start]:
        cases += label[stop]
        stop += 1
    return stop, cases


@compiled
def discrimination(
    slots: Ints, starts: Ints, ends: Ints, score: Floats, label: Mask, values: Floats, out: Floats
) -> None:
    """AUROC and average precision into `values`, and their influence into `out`."""
    for s in range(len(ends)):
        first, end = starts[s], ends[s]
        cases = 0.0
        for i in range(first, end):
            cases += label[i]
        others = end - first - cases
        seen = area = precision = by_size = by_precision = 0.0
        start = first
        while start < end:
            stop, tied = _tie(start, end, score, label)
            seen += tied
            size = stop - first
            beaten = 1 - (size - seen - (stop - start - tied) / 2) / others
            for i in range(start, stop):
                out[0, slots[i]] = beaten if label[i] else (seen - tied / 2) / cases
                out[1, slots[i]] = by_precision + label[i] * (seen / size - by_size)
            area += tied * beaten
            precision += tied * seen / size
            by_size += tied / size
            by_precision += tied * seen / size / size
            start = stop
        area, precision = area / cases, precision / cases
        values[0, s], values[1, s] = area, precision
        for i in range(first, end):
            slot = slots[i]
            out[0, slot] = (out[0, slot] - area) / (cases if label[i] else others)
            out[1, slot] = (out[1, slot] - by_precision + label[i] * (by_size - precision)) / cases


@compiled
def _intercept(logit: Floats, label: Mask, cases: float, out: Floats) -> float:
    """The shift of the logits at which expected cases equal observed ones, by bracketed Newton."""
    odds = np.exp(logit)
    shift, low, high, information = 0.0, -100.0, 100.0, 0.0
    for _ in range(_NEWTON_STEPS):
        factor, excess, information = np.exp(shift), -cases, 0.0
        for i in range(len(odds)):
            fitted = odds[i] * factor / (1 + odds[i] * factor)
            out[i] = label[i] - fitted
            excess += fitted
            information += fitted * (1 - fitted)
        if abs(excess) < _CONVERGED * information:
            break
        low, high = (low, shift) if excess > 0 else (shift, high)
        shift -= excess / information
        if not low < shift < high:
            shift = (low + high) / 2
    for i in range(len(odds)):
        out[i] /= information
    return shift


@compiled
def _slope(logit: Floats, label: Mask, cases: float, out: Floats) -> float:
    """The slope of the logistic regression of labels on logits, by Newton with step halving."""
    centre = logit[len(logit) // 2]
    a, b = np.log(cases / (len(logit) - cases)), 0.0
    step_a = step_b = ascent = 0.0
    for _ in range(_NEWTON_STEPS):
        g_a = g_b = h_aa = h_ab = h_bb = 0.0
        for i in range(len(logit)):
            x = logit[i] - centre
            fitted = 1 / (1 + np.exp(-a - b * x))
            out[i] = label[i] - fitted
            weight = fitted * (1 - fitted)
            g_a, g_b = g_a + out[i], g_b + out[i] * x
            h_aa, h_ab, h_bb = h_aa + weight, h_ab + weight * x, h_bb + weight * x * x
        if g_a * step_a + g_b * step_b < -ascent / 2:  # Far past the top of this direction.
            step_a, step_b, ascent = step_a / 2, step_b / 2, ascent / 2
            a, b = a - step_a, b - step_b
            continue
        determinant = h_aa * h_bb - h_ab * h_ab
        step_a = (h_bb * g_a - h_ab * g_b) / determinant
        step_b = (h_aa * g_b - h_ab * g_a) / determinant
        ascent = g_a * step_a + g_b * step_b
        a, b = a + step_a, b + step_b
        if ascent < _CONVERGED:
            for i in range(len(logit)):
                out[i] *= (h_aa * (logit[i] - centre) - h_ab) / determinant
            return float(b)
    return np.nan


@compiled
def calibration(
    slots: Ints, starts: Ints, ends: Ints, logit: Floats, label: Mask, values: Floats, out: Floats
) -> None:
    """Calibration intercept and slope into `values`, and their influence into `out`."""
    for s in range(len(ends)):
        x, y = logit[starts[s] : ends[s]], label[starts[s] : ends[s]]
        lowest, highest, cases = np.full(2, np.inf), np.full(2, -np.inf), 0.0
        for i in range(len(x)):
            kind = 1 if y[i] else 0
            lowest[kind], highest[kind] = min(lowest[kind], x[i]), max(highest[kind], x[i])
            cases += kind
        influence = np.zeros((2, len(x)))
        if 0 < cases < len(x):
            values[0, s] = _intercept(x, y, cases, influence[0])
        if lowest[1] < highest[0] and lowest[0] < highest[1]:  # Else the slope is infinite.
            values[1, s] = _slope(x, y, cases, influence[1])
        for i in range(len(x)):
            out[0, slots[starts[s] + i]] = influence[0, i]
            out[1, slots[starts[s] + i]] = influence[1, i]


@compiled
def weighted_sums(weights: Ints, person: Ints, starts: Ints, ends: Ints, terms: Floats) -> Floats:
    """Sums of each row of `terms` under each column of `weights`: [term, subset, resample]."""
    lanes = weights.shape[1]
    sums = np.zeros((len(terms), len(ends), lanes))
    four = np.zeros((4, lanes))
    for s in range(len(ends)):
        # Four persons at a time, so that the sums are loaded and stored a quarter as often.
        for start in range(starts[s], ends[s], 4):
            size = min(4, ends[s] - start)
            for i in range(size):
                source, target = weights[person[start + i]], four[i]
                for lane in range(lanes):
                    target[lane] = source[lane]
            w0, w1, w2, w3 = four[0], four[1], four[2], four[3]
            for k in range(len(terms)):
                total, t0 = sums[k, s], terms[k, start]
                t1 = terms[k, start + 1] if size > 1 else 0.0
                t2 = terms[k, start + 2] if size > 2 else 0.0
                t3 = terms[k, start + 3] if size > 3 else 0.0
                for lane in range(lanes):
                    total[lane] += (w0[lane] * t0 + w1[lane] * t1) + (w2[lane] * t2 + w3[lane] * t3)
    return sums


@compiled
def weighted_ranks(
    weights: Ints, person: Ints, starts: Ints, ends: Ints, score: Floats, label: Mask, cut: float
) -> Floats:
    """Under each column of `weights`: cases, non-cases, each of those at or above `cut`, pairs in
    the wrong order, and the sum of precision at each case: [6, subset, resample]."""
    lanes = weights.shape[1]
    sums = np.zeros((6, len(ends), lanes))
    for s in range(len(ends)):
        cases, others, wrong, precision = sums[0, s], sums[1, s], sums[4, s], sums[5, s]
        tied_cases, tied_others = np.zeros(lanes), np.zeros(lanes)
        start = starts[s]
        while start < ends[s]:
            stop, tied = _tie(start, ends[s], score, label)
            for i in range(start, stop):
                weight = weights[person[i]]
                total = tied_cases if label[i] else tied_others if tied else others
                for lane in range(lanes):
                    total[lane] += weight[lane]
            if tied:
                for lane in range(lanes):
                    new = tied_cases[lane]
                    wrong[lane] += new * (others[lane] + tied_others[lane] / 2)
                    cases[lane] += new
                    others[lane] += tied_others[lane]
                    precision[lane] += new * cases[lane] / max(cases[lane] + others[lane], 1.0)
                    tied_cases[lane] = tied_others[lane] = 0.0
            if score[start] >= cut and (stop == ends[s] or score[stop] < cut):
                for lane in range(lanes):
                    sums[2, s, lane], sums[3, s, lane] = cases[lane], others[lane]
            start = stop
    return sums


@compiled
def permuted_ranks(strata: Ints, count: int, order: Ints, cell: Ints) -> Ints:
    """For each row of `strata`: the cells TP, FN, FP and TN, and the pairs in which a non-case
    comes before a case in `order`: [permutation, stratum, 5]. `cell` follows that order."""
    sums = np.zeros((len(strata), count, 5), np.int64)
    for b in range(len(strata)):
        stratum, seen = strata[b], sums[b]
        for i in range(len(order)):
            s = stratum[order[i]]
            seen[s, 4] += (cell[i] < 2) * (seen[s, 2] + seen[s, 3])
            seen[s, cell[i]] += 1
    return sums
