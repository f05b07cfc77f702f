"""Modules full of wide and odd integers and vectors, from the tests' generator of programs."""

from pathlib import Path

from from_tests import compose
from inputs.cache import assembled

OLDEST_PEER = 19


def generated(seeds: range) -> Path:
    batch = compose.Batch(tuple(compose.generate(seed, OLDEST_PEER) for seed in seeds))
    return assembled(f"illegal/{seeds.start}-{seeds.stop}", batch.module())
