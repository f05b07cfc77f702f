"""Inputs sorted by size, and the other forms of each."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from inputs.programs import Program
from settings import Settings

QUICK_STRIDE = 9  # odd, so as to take both levels of optimization


@dataclass(frozen=True)
class Size:
    name: str
    limit: float  # in bytes
    runs: int


SMALL, MEDIUM, LARGE = Size("small", 50e3, 5), Size("medium", 1e6, 5), Size("large", math.inf, 3)
SIZES = (SMALL, MEDIUM, LARGE)
Groups = dict[Size, list[Path]]


def _nonempty(groups: Groups) -> Groups:
    return {size: paths for size, paths in groups.items() if paths}


def by_size(paths: Iterable[Path], settings: Settings) -> Groups:
    groups: Groups = {size: [] for size in SIZES}
    for path in paths:
        if settings.wants(f"{path.parent.name}/{path.stem}"):
            groups[next(size for size in SIZES if path.stat().st_size < size.limit)].append(path)
    stride = QUICK_STRIDE if settings.quick else 1
    return _nonempty({size: paths[::stride] for size, paths in groups.items()})


def compiled(programs: Iterable[Program], settings: Settings) -> Groups:
    return by_size((each.bitcode() for each in programs if settings.wants(each.name)), settings)


def converted(groups: Groups, convert: Callable[[Path], Path | None]) -> Groups:
    """Each module stays in the class of its bitcode, so that the sections compare."""
    return _nonempty({size: list(filter(None, map(convert, paths)))
                      for size, paths in groups.items()})
