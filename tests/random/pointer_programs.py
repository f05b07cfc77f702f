"""Checks pointer programs against the generator's model: kernels and shaders.

Building a module costs an OpenCL runtime more than a program does, so kernels share modules. One on
which a tool fails is halved until the failure has a seed.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from pointers.layouts import FALSE, Bytes
from pointers.program import Trait
from pointers.steps import generate
from pointers.targets import Kernel, Kernels, PixelShader, Shader
from support import drawing, harness
from verdict import TOOL_ERRORS, Status, Verdict
from vulkan import device

RUNTIMES = (*harness.RUNTIMES, *harness.VULKAN)
KERNELS_PER_MODULE = 40
SHADERS_PER_RUN = 50
DISPUTED = "right on"  # how a verdict starts if only some runtimes are wrong

# A runtime is excused if the program has the trait, the complaint matches and another is right.
RUNTIME_FAULTS = {
    # It takes a pointer that is made from an integer to lead to no local variable, in OpenCL C too.
    "intel": (Trait.LOCAL_POINTER_FROM_INTEGER, r"^byte \d+ is"),
    # Its inliner crashes if a function other than the kernel passes a local variable to a builtin.
    "pocl": (Trait.LOCAL_ATOMIC, r"exit -\d+"),
}
# What a runtime always gets wrong, so it isn't asked. On PoCL an initializer holds a wrong address
# for a global variable, in OpenCL C too.
BEYOND = {"pocl": Trait.GLOBAL_ADDRESS_IN_INITIALIZER}

Group = tuple[Kernel, ...]
Faults = dict[Kernel, str]


def difference(got: bytes, expected: Bytes) -> str:
    for at, byte in enumerate(expected):
        if byte is not None and byte < FALSE and got[at] != byte:
            return f"byte {at} is {got[at]:02x}, not {byte:02x}"
    return ""


def _listing(expected: Bytes) -> bytes:
    return "".join(".." if byte is None or byte >= FALSE else f"{byte:02x}"
                   for byte in expected).encode() + b"\n"


# ---- Kernels -------------------------------------------------------------------------------------

def kernel_batches(seeds: Sequence[int]) -> list[Sequence[int]]:
    groups = [[seed for seed in seeds if Kernel.has_private_globals(seed) == has]
              for has in (False, True)]
    return sorted((group[start:start + KERNELS_PER_MODULE] for group in groups
                   for start in range(0, len(group), KERNELS_PER_MODULE)), key=min)


@cache
def _spirv(group: Group) -> Path:
    source = harness.scratch_file("pointers.ll", Kernels(group).text)
    return harness.translate(source, harness.RUNNABLE)


def _translated(group: Group) -> Faults:
    _spirv(group)
    return {}


def _run(where: str, group: Group) -> Faults:
    module = Kernels(group)
    if where == "host":
        source = harness.scratch_file("pointers.ll", module.text)
        output = harness.run_on_host(source, module.input, module.output_size)
    else:
        output = harness.run_kernel(_spirv(group), where, input=module.input,
                                    output_size=module.output_size)
    return {kernel: fault for kernel, start in zip(group, module.starts)
            if (fault := difference(output[start:], kernel.expected_output()))}


def _blame(attempt: Callable[[Group], Faults], group: Group) -> Faults:
    try:
        return attempt(group) if group else {}
    except TOOL_ERRORS as error:
        complaint = str(error)
    if len(group) == 1:
        return {group[0]: complaint}
    middle = len(group) // 2
    return (_blame(attempt, group[:middle]) | _blame(attempt, group[middle:])
            or {group[0]: f"only beside seeds {[each.seed for each in group[1:]]}: {complaint}"})


def _is_excused(kernel: Kernel, runtime: str, fault: str) -> bool:
    trait, complaint = RUNTIME_FAULTS.get(runtime, (None, ""))
    return trait in kernel.traits and bool(re.search(complaint, fault))


def _kernel_verdict(kernel: Kernel, faults: dict[str, Faults]) -> Verdict:
    wrong = {where: found[kernel] for where, found in faults.items() if kernel in found}
    right = [where for where in faults if where not in (*wrong, "ferry") and "ferry" not in wrong
             and BEYOND.get(where) not in kernel.traits]
    if not wrong:
        return Verdict(kernel.seed, Status.PASSED if right else Status.SKIPPED)
    is_excused = {*right} - {"host"} and all(_is_excused(kernel, *each) for each in wrong.items())
    module = Kernels([kernel])
    return Verdict(kernel.seed, Status.PASSED if is_excused else Status.FAILED,
                   "\n".join([*(f"{DISPUTED} {where}" for where in right),
                              *(f"{where}: {fault}" for where, fault in wrong.items())]),
                   {"program.ll": module.text.encode(), "input.bin": module.input,
                    "expected.hex": _listing(kernel.expected_output())})


def check_kernels(seeds: Sequence[int], runtimes: Sequence[str] = RUNTIMES) -> list[Verdict]:
    """Judges one of `kernel_batches`. The runtime "host" runs the IR itself, to check the model."""
    kernels = tuple(generate(Kernel(seed)) for seed in seeds)
    faults = {"ferry": _blame(_translated, kernels)}
    valid = tuple(kernel for kernel in kernels if kernel not in faults["ferry"])
    for where in runtimes:
        faults[where] = _blame(partial(_run, where), tuple(
            kernel for kernel in valid if BEYOND.get(where) not in kernel.traits))
    return [_kernel_verdict(kernel, faults) for kernel in kernels]


# ---- Shaders -------------------------------------------------------------------------------------

def _buffer_fault(shader: Shader, buffers: Sequence[bytes]) -> str | None:
    return next((f"binding {binding}: {fault}"
                 for binding, pair in enumerate(zip(buffers, shader.expected(), strict=True))
                 if (fault := difference(*pair))), None)


def _shader_faults(modules: dict[Shader, Path]) -> dict[Shader, str]:
    shaders = [*modules]
    try:
        results = device.run_jobs([(modules[shader], shader.inputs()) for shader in shaders])
    except TOOL_ERRORS as error:
        if len(shaders) == 1:
            return {shaders[0]: str(error)}
        middle = len(shaders) // 2
        return {shader: fault for half in (shaders[:middle], shaders[middle:])
                for shader, fault in _shader_faults({each: modules[each] for each in half}).items()}
    return {shader: fault for shader, buffers in zip(shaders, results, strict=True)
            if (fault := _buffer_fault(shader, buffers))}


def _other_widths(module: Path) -> list[str]:
    return re.findall(r"OpCapability (Int8|Int16|Int64|\w+(?:8|16)BitAccess)\b",
                      harness.disassemble(module))


def _shader_verdict(shader: Shader, fault: str | None) -> Verdict:
    if fault is None:
        return Verdict(shader.seed, Status.PASSED)
    return Verdict(shader.seed, Status.FAILED, fault, {
        "program.ll": shader.text().encode(),
        "inputs.txt": "\n".join(map(repr, shader.inputs())).encode(),
        "expected.hex": b"".join(map(_listing, shader.expected()))})


def judge_shaders(shaders: Sequence[Shader]) -> list[Verdict]:
    modules: dict[Shader, Path] = {}
    faults: dict[Shader, str] = {}
    for shader in shaders:
        try:
            modules[shader] = device.translate(shader.text(), vulkan=shader.vulkan)
        except TOOL_ERRORS as error:
            faults[shader] = str(error)
            continue
        if shader.only_words and (needed := _other_widths(modules[shader])):
            faults[shader] = f"only 32-bit types, but it needs {', '.join(needed)}"
    faults |= _shader_faults(modules)
    return [_shader_verdict(shader, faults.get(shader)) for shader in shaders]


def check_shaders(seeds: Sequence[int]) -> list[Verdict]:
    return judge_shaders([generate(Shader(seed)) for seed in seeds])


def _pixel_fault(shader: Shader) -> str | None:
    inputs = shader.inputs()
    pushed = b"".join(each.data for each in inputs if each.kind == device.Kind.PUSH_CONSTANTS)
    try:
        pixel = drawing.llvm(shader.text(), f"--target-env=vulkan{shader.vulkan}")
        scene = drawing.Scene({each.binding: each.data for each in inputs}, pushed)
        scene.draw(drawing.cover(), pixel, (1, 1))
        return _buffer_fault(shader, [scene.read(each.binding) for each in inputs])
    except TOOL_ERRORS as error:
        return str(error)


def check_pixel_shaders(seeds: Sequence[int]) -> list[Verdict]:
    shaders = [generate(PixelShader(seed)) for seed in seeds]
    return [_shader_verdict(shader, _pixel_fault(shader)) for shader in shaders]
