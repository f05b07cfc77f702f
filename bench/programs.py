"""Real OpenCL C programs from Debian's packages, compiled to bitcode as their users would."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

DEPS = Path(__file__).resolve().parents[1] / ".deps"
DARKTABLE = DEPS / "darktable/usr/share/darktable/kernels"
HASHCAT = DEPS / "hashcat-data/usr/share/hashcat/OpenCL"
HASHCAT_KERNELS = ("m00000_a3-optimized", "m00100_a0-pure", "m01700_a3-pure", "m03200-pure")

# What hashcat defines when it builds a kernel for a CPU.
HASHCAT_DEFINES = """
    KERNEL_STATIC M2S(x)=XM2S(x) XM2S(x)=#x INCLUDE_PATH=. LOCAL_MEM_TYPE=1 VENDOR_ID=2147483648
    CUDA_ARCH=0 HAS_ADD=0 VECT_SIZE=1 DEVICE_TYPE=2 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1
    DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 ATTACK_KERN=3 ATTACK_MODE=3 FIXED_LOCAL_SIZE=8
""".split()

# The oldest peer reads no newer bitcode than this clang's.
CLANG = "clang-19 -target spir64 -cl-std=CL1.2 -w -emit-llvm -c".split()
LEVELS = ("O0", "O2")


@dataclass(frozen=True)
class Program:
    application: str
    source: Path
    level: str
    defines: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.application}/{self.source.stem}.{self.level}"

    def bitcode(self) -> Path:
        """Compiled once and kept, since this takes far longer than what is measured."""
        path = DEPS / "bench-inputs" / f"{self.name}.bc"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run([*CLANG, f"-{self.level}", f"-I{self.source.parent}",
                            *(f"-D{define}" for define in self.defines), self.source, "-o", path],
                           check=True)
        return path


def all_programs() -> list[Program]:
    return [
        *(Program("darktable", source, level)
          for source in sorted(DARKTABLE.glob("*.cl")) for level in LEVELS),
        *(Program("hashcat", HASHCAT / f"{kernel}.cl", level, tuple(HASHCAT_DEFINES))
          for kernel in HASHCAT_KERNELS for level in LEVELS),
    ]
