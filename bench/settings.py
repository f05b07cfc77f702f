"""What a run of the benchmark was asked for."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    build: Path
    scratch: Path
    quick: bool
    inputs: str  # a regular expression

    @property
    def enough_seconds(self) -> float:
        """A command that has had this much on one input is not run again."""
        return 1 if self.quick else 3

    def wants(self, name: str) -> bool:
        return re.search(self.inputs, name) is not None
