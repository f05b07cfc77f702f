"""Draws the options of a translation from LLVM IR to SPIR-V."""

import re
from random import Random

from support import harness

_DOCS = (harness.ROOT / "docs/extensions.md").read_text()
_TABLE = _DOCS.partition("## Extensions that change the code")[2].partition("## The list")[0]
CHANGE_THE_CODE = sorted(set(re.findall(r"`(SPV_\w+)`", _TABLE)))
EXTENSIONS = sorted({*re.findall(r"`(SPV_\w+)`", _DOCS), "SPV_KHR_non_semantic_info",
                     "SPV_KHR_no_integer_wrap_decoration"})

# Each option that can change the module, but for the extensions and the triple, with its values.
OPTIONS = {
    "spirv-max-version": "1.0 1.1 1.2 1.3 1.4 1.5 1.6",
    "spirv-debug-info-version": "legacy ocl-100 nonsemantic-shader-100 nonsemantic-shader-200",
    "spirv-allow-extra-diexpressions": "true",
    "spirv-fp-contract": "on off fast",
    "spirv-ext-inst": "OpenCL.std none",
    "spirv-emit-op-names": "true",
    "O": "1 2 3",
    "spirv-mem2reg": "true",
    "spirv-preserve-auxdata": "true",
    "preserve-ocl-kernel-arg-type-metadata-through-string": "true",
    "max-integer-width": "32",
    "max-vector-length": "1 2 3 4 8",
    "spirv-allow-unknown-intrinsics": "true",
    "whole-program": "true",
    "dynamic-local-memory": "true",
    "recursion-stack": "0 1 100000",
}
SHARE = 0.2  # of the translations that have each option

KERNEL_TRIPLES = ["spir", "spir64", "spirv32", "spirv64", "spirv32v1.0", "spirv64v1.2",
                  "spirv64v1.4", "spirv64v1.6"]
SPACE_MAPS = ["0:5,2:4,4:0", "4:0", "0:4,4:0", "1:3,3:1"]
SHADER_TRIPLES = [*(f"spirv-unknown-vulkan1.{minor}-compute" for minor in range(4)),
                  "spirv1.5-unknown-vulkan1.3-compute", "spirv-unknown-vulkan1.3-library"]


def _extensions(random: Random) -> list[str]:
    def some(sign: str, names: list[str], share: float) -> list[str]:
        return [sign + name for name in names if random.random() < share]

    return random.choice([
        [],
        ["+all"],
        ["+all", "+" + random.choice(CHANGE_THE_CODE)],
        ["+all", *some("+", CHANGE_THE_CODE, 0.5)],
        ["+all", *some("-", EXTENSIONS, 0.2)],
        some("+", EXTENSIONS, 0.7),
    ])


def _triple(module: str, random: Random) -> str:
    """Mostly one for the kind of device that the module is for."""
    is_shader = bool(re.search(r'triple = ".*vulkan', module)) != (random.random() < 0.1)
    return random.choice(SHADER_TRIPLES if is_shader else KERNEL_TRIPLES)


def draw(module: str, random: Random) -> list[str]:
    """Each extension has a flag of its own, so that those that don't matter can be dropped."""
    flags = [f"--spirv-ext={extension}" for extension in _extensions(random)]
    flags += [f"--{name}={random.choice(values.split())}" for name, values in OPTIONS.items()
              if random.random() < SHARE]
    flags += [f"--spirv-addrspace-map={random.choice(SPACE_MAPS)}"] * (random.random() < SHARE / 4)
    is_foreign = bool(re.search(r'triple = "(?!spir)', module))
    if names := re.findall(r"define [^@\n]*\bvoid @([\w.]+)", module):
        chosen = [names[-1], "test" if "test" in names else random.choice(names)]
        flags += [f"--kernel={name}" for name, share in zip(chosen, (SHARE / 4, SHARE))
                  if random.random() < share * (1 + 3 * is_foreign)]
    if is_foreign and random.random() > SHARE:
        return flags + ["--mtriple=spirv64"]
    return flags + [f"--mtriple={_triple(module, random)}"] * (random.random() < SHARE)
