"""What goes to SPIR-V comes back, in each dialect, with the same builtins and meaning."""

import re
import unittest
from pathlib import Path

import test_cases
import test_kernels
from support import assembly, harness, opencl_builtins

ASSEMBLY_CASES = sorted(Path(__file__).with_name("cases").glob("*.spvasm"))

# clang calls these without declaring them in its header.
IMPLICIT = re.compile(r"__translate_sampler_initializer")


# What may come back in a builtin's place. Each is the same instruction.
SYNONYMS = {
    r"async_work_group_copy": "async_work_group_strided_copy",
    r"atomic_compare_exchange_weak.*": "atomic_compare_exchange_strong_explicit",
    r"(atomic_(fetch_[a-z]+|load|store|exchange|flag_\w+|compare_exchange_strong))":
        r"\1_explicit",
    r"get_image_(width|height|depth|dim|array_size)": "get_image_(width|dim|array_size)",
    r"(intel_sub_group_block_\w+)_ui(\d*)": r"\1\2",
    r"intel_(sub_group_(broadcast|reduce|scan).*)": r"\1",
}
DIALECT_SYNONYMS = {
    "CL1.2": {r"atom_(\w+)": r"atomic_\1",
              r"work_group_barrier": "barrier",  # these two at the work-group's scope
              r"(read|write)_mem_fence|atomic_work_item_fence": "mem_fence"},
    "CL2.0": {r"atom(?:ic)?_(add|sub|min|max|and|or|xor)": r"atomic_fetch_\1_explicit",
              r"atom(ic)?_inc": "atomic_fetch_add_explicit",
              r"atom(ic)?_dec": "atomic_fetch_sub_explicit",
              r"atom(ic)?_xchg": "atomic_exchange_explicit",
              r"atom(ic)?_cmpxchg": "atomic_compare_exchange_strong_explicit",
              r"barrier": "work_group_barrier",
              r"(read_|write_)?mem_fence": "atomic_work_item_fence"},
}
PLAIN_IR = re.compile(r"all|any|atomic_init|bit_reverse|bitfield_\w+|dot\w*|signbit|is[a-z]+")
# These do the same to signed and to unsigned integers.
SIGN_BLIND = re.compile(r"(?!.*(min|max))(atom|async_|.*_group_).*|v(load|store)\d+|prefetch|"
                        r"(bit)?select|shuffle2?|rotate|c[lt]z|popcount")
NUMBER = re.compile(r"(?:unsigned )?(?:char|short|int|long)|half|float|double")
BITS = {"char": 8, "short": 16, "int": 32, "long": 64}


def callees(text):
    """The symbols that each overload's caller calls."""
    bodies = re.findall(r"^define [^@]*@(call\d+_\w+)\((.*?)^}", text, re.MULTILINE | re.DOTALL)
    return {name: set(re.findall(r"call .*?@(\w+)\(", body)) for name, body in bodies}


def demangled(symbols):
    """Each symbol's name, and its parameters before any memory order."""
    symbols = sorted(symbols)
    listing = harness.scratch_file("symbols", re.sub(r"12memory_order.*", "", "\n".join(symbols)))
    lines = harness.run(harness.LLVM_TOOLS / "llvm-cxxfilt", f"@{listing}").splitlines()
    return {symbol: line.partition("(")[::2] for symbol, line in zip(symbols, lines, strict=True)}


def same_conversion(name, source):
    """A pattern for the builtins that convert as this one does, and whether a cast does too."""
    sign, to, lanes, saturation, rounding = re.fullmatch(
        r"convert_(u?)([a-z]+)(\d*)(_sat)?(_rt.)?", name).groups("")
    start = NUMBER.match(source)[0]
    if start.replace("unsigned ", "u") == sign + to:
        return name, True
    if to not in BITS or start.split()[-1] not in BITS:
        return name, not (lanes or saturation or rounding)
    if saturation:
        return f"convert_{sign}{to}{lanes}_sat", False
    return f"convert_u?{to}{lanes}", not lanes or start.split()[-1] == to


def operands(name, parameters):
    """The types of numbers in order, the most lanes, and the address spaces."""
    if SIGN_BLIND.fullmatch(name):
        parameters = parameters.replace("unsigned ", "")
    return (list(dict.fromkeys(NUMBER.findall(parameters))),
            max(map(int, re.findall(r"vector\[(\d+)", parameters)), default=1),
            [] if name.startswith(("atom", "wait_")) else re.findall(r"AS\d", parameters))


def stands_for(original, back, dialect):
    """Whether these builtins, each a name and parameters, are the original or its synonyms."""
    name, parameters = original
    names, may_be_plain = [name], PLAIN_IR.fullmatch(name)
    names += [match.expand(synonym)
              for pattern, synonym in (SYNONYMS | DIALECT_SYNONYMS[dialect]).items()
              if (match := re.fullmatch(pattern, name))]
    if name.startswith("convert_"):
        names[0], may_be_plain = same_conversion(name, parameters)
    if name.startswith("atomic_fetch_sub") and NUMBER.search(parameters)[0].split()[-1] not in BITS:
        names = ["atomic_fetch_add_explicit"]  # of the negation
    numbers, *shape = operands(name, parameters)
    if name.startswith("atom"):  # an atomic_uintptr_t also takes a ptrdiff_t
        numbers = numbers[:1]
    if name.startswith("atomic_compare"):  # which compares the bits of floats
        numbers = [{"half": "short", "float": "int", "double": "long"}.get(numbers[0], numbers[0])]
    return bool(back or may_be_plain) and all(
        re.fullmatch("|".join(names), other) and operands(name, others) == (numbers, *shape)
        for other, others in back)


class Builtins(unittest.TestCase):
    def check_names(self, original, ir, dialect):
        back = callees(ir.read_text())
        self.assertEqual(back.keys(), original.keys())
        parts = demangled(set().union(*original.values(), *back.values()))
        wrong = [(symbol, back[caller]) for caller, [symbol] in original.items()
                 if not stands_for(parts[symbol], [parts[each] for each in back[caller]], dialect)]
        self.assertEqual(wrong[:20], [])

    def test_every_overload_comes_back_as_itself(self):
        for target in opencl_builtins.TARGETS:
            compiled = {str(batch): batch.compile() for batch in opencl_builtins.batches(target)
                        if batch.family != "motion estimation"}
            known = set().union(*map(opencl_builtins.declared_names, compiled.values()))
            for batch, bitcode in compiled.items():
                module = harness.scratch_path("builtins.spv")
                harness.run(harness.FERRY, "--spirv-ext=+all", bitcode, "-o", module)
                original = callees(harness.run(harness.LLVM_TOOLS / "llvm-dis", bitcode, "-o", "-"))
                self.assertTrue(original)
                for dialect in DIALECT_SYNONYMS:
                    with self.subTest(f"{batch} as {dialect}"):
                        ir = assembly.lift(module, dialect)
                        self.check_names(original, ir, dialect)
                        names = assembly.declared_functions(ir)
                        self.assertEqual(sorted(name for name in names - known
                                                if not IMPLICIT.fullmatch(name))[:20], [])
                with self.subTest(f"{batch} as SPV-IR"):
                    names = assembly.declared_functions(assembly.lift(module, "SPV-IR"))
                    self.assertEqual({name for name in names if "__spirv_" not in name
                                      and not IMPLICIT.fullmatch(name)}, harness.imports(module))


class Values(unittest.TestCase):
    def test_cases(self):
        self.assertTrue(ASSEMBLY_CASES)
        jobs, expected = {}, {}
        for case in test_cases.CASES + ASSEMBLY_CASES:
            module = (assembly.assemble(case.read_text()) if case in ASSEMBLY_CASES
                      else harness.translate(case, harness.RUNNABLE))
            answer, seen = test_cases.expected_output(case), set()
            for dialect in assembly.DIALECTS:
                with self.subTest(f"{case.name} as {dialect}"):
                    again = assembly.round_trip(module, dialect)
                    if again.read_bytes() not in seen:
                        seen.add(again.read_bytes())
                        jobs[case, dialect] = test_cases.job(case, again)
                        expected[case, dialect] = answer
        faults = harness.check_kernels(list(jobs.values()), list(expected.values()))
        for (case, dialect), fault in zip(jobs, faults):
            with self.subTest(f"{case.name} as {dialect}"):
                self.assertFalse(fault, fault)

    def test_kernels(self):
        pending = {}
        for kernel in test_kernels.KERNELS:
            modules = {level: harness.translate(harness.compile_opencl(kernel, level),
                                                harness.RUNNABLE) for level in ("-O0", "-O2")}
            for dialect, level in zip(assembly.DIALECTS, ("-O2", "-O0", "-O2")):
                with self.subTest(f"{kernel.name} as {dialect}"):
                    pending[kernel, dialect] = assembly.round_trip(modules[level], dialect)
                    self.assertEqual(harness.imports(pending[kernel, dialect]), set())
        for (kernel, dialect), fault in test_kernels.compare(pending).items():
            with self.subTest(f"{kernel.name} as {dialect}"):
                self.assertFalse(fault, fault)


if __name__ == "__main__":
    unittest.main()
