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

    def wants(self, name: str) -> bool:
        return re.search(self.inputs, name) is not None
