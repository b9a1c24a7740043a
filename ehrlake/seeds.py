"""Independent random streams, all derived from one seed."""

import hashlib

import numpy as np


def derive(seed: int, *purpose: str | int | float) -> int:
    """A 31-bit seed for one purpose, the same on every machine and in every process."""
    text = "\x1f".join(str(part) for part in (seed, *purpose))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4]) >> 1


def generator(seed: int, *purpose: str | int | float) -> np.random.Generator:
    """A random generator for one purpose."""
    return np.random.default_rng(derive(seed, *purpose))
