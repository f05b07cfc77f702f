"""Real OpenCL C programs from Debian's packages, compiled to bitcode as their users would."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from inputs.cache import digest, kept
from places import DEPS

DARKTABLE = DEPS / "darktable/usr/share/darktable/kernels"
HASHCAT = DEPS / "hashcat-data/usr/share/hashcat/OpenCL"
LIBCLC = DEPS / "libclc-15/usr/lib/clc"

HASHCAT_KERNELS = ("m00000_a3-optimized", "m00100_a0-pure", "m01700_a3-pure", "m03200-pure")
# Never profile these: they show whether tuning to the others carries over.
UNTUNED_HASHCAT_KERNELS = ("m00500-pure", "m06000_a1-pure", "m17400_a0-optimized")

# What hashcat defines when it builds a kernel for a CPU.
HASHCAT_DEFINES = """
    KERNEL_STATIC M2S(x)=XM2S(x) XM2S(x)=#x INCLUDE_PATH=. LOCAL_MEM_TYPE=1 VENDOR_ID=2147483648
    CUDA_ARCH=0 HAS_ADD=0 VECT_SIZE=1 DEVICE_TYPE=2 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1
    DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 ATTACK_KERN=3 ATTACK_MODE=3 FIXED_LOCAL_SIZE=8
""".split()

# The oldest peer reads no newer bitcode than this clang's.
CLANG = "clang-19 -target spir64 -cl-std=CL1.2 -w -emit-llvm -c".split()
# Unless it finds M_PI_F defined, darktable makes it a double.
PREPROCESSOR = ("clang-22 -target spir64 -cl-std=CL1.2 -w -E -P -cl-no-stdinc "
                "-DM_PI_F=M_PI_F").split()

# Makes hashcat's functions static, as it does itself for some devices, so that clang drops most.
HASHCAT_PRELUDE = '#include "inc_vendor.h"\n#undef DECLSPEC\n#define DECLSPEC static\n'

LEVELS = ("O0", "O2")


@dataclass(frozen=True)
class Program:
    application: str
    source: Path
    flags: tuple[str, ...]  # without their dashes
    defines: Sequence[str] = ()

    @property
    def name(self) -> str:
        return ".".join([f"{self.application}/{self.source.stem}", *self.flags])

    @property
    def macros(self) -> list[str]:
        return [f"-I{self.source.parent}", *(f"-D{define}" for define in self.defines)]

    def bitcode(self) -> Path:
        return kept(f"{self.name}.bc", *CLANG, *(f"-{flag}" for flag in self.flags), *self.macros,
                    self.source)

    def preprocessed(self) -> Path:
        """One file that needs no header or flag. OpenCL's own macros are left to its compiler."""
        text = (HASHCAT_PRELUDE if self.application == "hashcat" else "") + self.source.read_text()
        name = f"{self.application}/{self.source.stem}.{digest(' '.join([*PREPROCESSOR, text]))}.cl"
        return kept(name, *PREPROCESSOR, *self.macros, "-x", "cl", "-", text=text)


def darktable(*flags: str) -> list[Program]:
    return [Program("darktable", source, (level, *flags))
            for source in sorted(DARKTABLE.glob("*.cl")) for level in LEVELS]


def hashcat(kernels: Sequence[str], *flags: str) -> list[Program]:
    return [Program("hashcat", HASHCAT / f"{kernel}.cl", (level, *flags), HASHCAT_DEFINES)
            for kernel in kernels for level in LEVELS]


def applications() -> list[Program]:
    return darktable() + hashcat(HASHCAT_KERNELS)


def complete() -> list[Program]:
    """Programs that import nothing, which takes a flag where -O0 meets C99's `inline`."""
    # An odd stride takes both levels of optimization.
    return darktable("fgnu89-inline")[::3] + hashcat(HASHCAT_KERNELS[:3])


def unoptimized() -> list[Program]:
    """As a JIT's front end leaves them: unlike at -O0, nothing forbids optimizing."""
    return [replace(program, flags=("O2", "Xclang", "disable-llvm-passes"))
            for program in darktable()[::4] + hashcat(HASHCAT_KERNELS[:1])[:1]]


def libclc() -> list[Path]:
    """SPIR-V as Debian ships it."""
    return [LIBCLC / f"{target}-mesa3d-.spv" for target in ("spirv", "spirv64")]
