"""What each runtime gets wrong through no fault of Ferry's.

A row needs a diagnosis: the SPIR-V is right by the specifications, and the runtime fails on the
same thing without Ferry. A test is named by its file under tests/, then any seed or part.
"""

FAULTS = {
    ("pocl", "cases/chained-initializers-and-aliases.ll"):
        "A writable variable's address is wrong in an array or struct that initializes another; "
        "`global int t, *global s[2] = {&t, &t}` crashes on `*s[1]` in OpenCL C too.",
    ("pocl", "kernels/work_items.cl"):
        "Compiled from source, a kernel that calls get_global_offset with a variable stores "
        "garbage, so there is no reference.",
    ("vulkan", "random/programs.py 61"):
        "lavapipe takes a subnormal double for zero, even under DenormPreserve, which it lacks.",
}

# Intel's runtime vectorizes across work-items, and gets long, branching programs wrong in ways that
# vary with the processor: it crashes in `loop-unroll` on its own variants of functions that aren't
# inlined, and changes results that are right without that step and on PoCL.
WITHOUT_VECTORIZER = {"CL_CONFIG_CPU_VECTORIZER_MODE": "1"}


def judged(runtime: str, test: str, fault: str) -> str:
    """What to report of a test that had `fault` on the runtime; empty stands for none in both."""
    if (runtime, test) not in FAULTS:
        return fault and f"{runtime}: {fault}\n"
    return "" if fault else f"{runtime}: {test} is right now; remove it from runtime_faults.py\n"
