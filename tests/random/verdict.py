"""What a campaign says about one seed."""

import subprocess
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from support import harness

TOOL_ERRORS = (harness.Failure, subprocess.SubprocessError)


class Status(Enum):
    PASSED = "passed"
    SKIPPED = "skipped"  # the host has no answer to compare with
    FAILED = "failed"


@dataclass(frozen=True)
class Verdict:
    seed: int
    status: Status
    detail: str = ""
    files: dict[str, bytes] = field(default_factory=dict)  # what reproduces it, by name

    def __str__(self) -> str:
        return f"seed {self.seed} {self.status.value}: {self.detail}"

    def keep(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, contents in {**self.files, "verdict.txt": f"{self}\n".encode()}.items():
            (folder / name).write_bytes(contents)
