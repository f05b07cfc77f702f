"""Where the sources, the dependencies and the peers are."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DEPS = ROOT / ".deps"
TRANSLATOR = DEPS / "pocl/bin/llvm-spirv-19"
