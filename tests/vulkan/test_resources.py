"""Resources, variables, targets and refusals, in small shaders that run on lavapipe."""

import re
import struct
import unittest
from collections.abc import Sequence

import device
from device import Input, Kind, pack, unpack
from shader_text import HANDLE, POINTER, bind, buffer_type, element, shader
from support import harness

COUNTER = buffer_type("i32")
R32_UINT, R32_SINT, RGBA32_FLOAT = 98, 99, 109  # Vulkan's formats
INPUT = f"%input = load i32, {POINTER} %word\n"
OUTPUT = f"\nstore i32 %result, {POINTER} %word"


def image(texel: str, format: int, sampled: int = 2, name: str = "Image", dim: int = 5) -> str:
    return f'target("spirv.{name}", {texel}, {dim}, 2, 0, 0, {sampled}, {format})'


def implicit(handle: str, order: int) -> str:
    return (f"call {handle} @llvm.spv.resource.handlefromimplicitbinding("
            f"i32 {order}, i32 0, i32 1, i32 0, ptr null)")


def counter(buffer: str, binding: int) -> str:
    return (f"call {COUNTER} @llvm.spv.resource.counterhandlefrombinding("
            f"{HANDLE} {buffer}, i32 0, i32 {binding})")


def count(handle: str, step: int) -> str:
    return f"call i32 @llvm.spv.resource.updatecounter({COUNTER} {handle}, i8 {step})"


class ShaderTest(unittest.TestCase):
    def results(self, body: str, words: Sequence[int] = (0,), *inputs: Input,
                declarations: str = "") -> list[list[int]]:
        """An invocation for each word turns it from `%input` into `%result`."""
        module = device.translate(shader(INPUT + body + OUTPUT, declarations, len(words)))
        [results] = device.run_jobs([(module, [Input(pack(*words)), *inputs])])
        return [*map(unpack, results)]


class Resources(ShaderTest):
    def test_implicit_bindings_take_free_numbers_in_order(self) -> None:
        handles = [implicit(HANDLE, 7), bind(HANDLE, 2), implicit(HANDLE, 3),
                   bind(HANDLE, 1, set=2)]
        body = "".join(f"%h{i} = {handle}\n%p{i} = {element(HANDLE, f'%h{i}')}\n"
                       f"store i32 {i}, {POINTER} %p{i}\n" for i, handle in enumerate(handles))
        inputs = [*(Input(pack(9), binding) for binding in (1, 2, 3)), Input(pack(9), 1, set=2)]
        self.assertEqual(self.results(body + "%result = add i32 0, 0", [0], *inputs)[1:],
                         [[2], [1], [0], [3]])

    def test_one_binding_as_two_types_is_aliased(self) -> None:
        floats = buffer_type("[0 x float]")
        source = shader(f"""%floats = {bind(floats, 0)}
            %float = {element(floats, "%floats")}
            store float 1.0, {POINTER} %float
            store i32 1, {POINTER} %word""")
        self.assertEqual(harness.disassemble(device.translate(source)).count(" Aliased"), 2)

    def test_counters(self) -> None:
        results = self.results(f"""%counter = {counter("%buffer", 1)}
            %up = {count("%counter", 1)}
            %down = {count("%counter", -1)}
            %last = {count("%counter", -1)}
            %sum = add i32 %up, %down
            %result = mul i32 %sum, %last""", [0], Input(pack(10), 1))
        self.assertEqual(results, [[180], [9]])

    def test_counter_of_a_merged_handle(self) -> None:
        results = self.results(f"""%other = {bind(HANDLE, 1)}
            %is_odd = trunc i32 %input to i1
            br i1 %is_odd, label %odd, label %merge
            odd: br label %merge
            merge: %either = phi {HANDLE} [%buffer, %entry], [%other, %odd]
            %counter = {counter("%either", 2)}
            %result = {count("%counter", 1)}""", [1], Input(pack(5), 1), Input(pack(10), 2))
        self.assertEqual(results, [[10], [5], [11]])

    def test_descriptor_arrays(self) -> None:
        for size in (3, -1):
            body = f"""%index = call i32 @llvm.spv.resource.nonuniformindex(i32 %input)
                %chosen = {bind(HANDLE, 1, size, "%index")}
                %pointer = {element(HANDLE, "%chosen", 1)}
                %result = load i32, {POINTER} %pointer"""
            inputs = [Input(pack(0, 10 + i), 1) for i in range(3)]
            self.assertEqual(self.results(body, [2, 0, 1, 2], *inputs)[0], [12, 10, 11, 12])
            self.assertRegex(harness.disassemble(device.translate(shader(INPUT + body + OUTPUT))),
                             r"OpDecorate %\w+ NonUniform")

    def test_handles_in_memory(self) -> None:
        results = self.results(f"""%table = alloca [2 x {HANDLE}]
            %first = {bind(HANDLE, 1)}
            %second = {bind(HANDLE, 2, 2, "1")}
            %slot = getelementptr {HANDLE}, ptr %table, i32 1
            store {HANDLE} %first, ptr %table
            store {HANDLE} %second, ptr %slot
            %picked = getelementptr {HANDLE}, ptr %table, i32 %input
            %handle = load {HANDLE}, ptr %picked
            %pointer = {element(HANDLE, "%handle")}
            %result = load i32, {POINTER} %pointer""", [1, 0],
                               Input(pack(5), 1), Input(pack(6), 2), Input(pack(7), 2))
        self.assertEqual(results[0], [7, 5])

    def test_lengths(self) -> None:
        for handle, given, length in [
            (buffer_type("[0 x <3 x float>]"), Input(bytes(48), 1), 4),
            (buffer_type("[0 x {i32, float}]", False), Input(bytes(48), 1), 6),
            (buffer_type("[0 x i8]"), Input(bytes(48), 1), 48),
            (image("i32", 33), Input(bytes(48), 1, Kind.TEXELS, format=R32_UINT), 12),
        ]:
            body = (f"%it = {bind(handle, 1)}\n"
                    f"%result = call i32 @llvm.spv.resource.getdimensions.x({handle} %it)")
            self.assertEqual(self.results(body, [0], given)[0], [length], handle)

    def test_texels(self) -> None:
        fetched, written = image("i32", 24, 1, "SignedImage"), image("<4 x float>", 1)
        results = self.results(f"""%source = {bind(fetched, 1)}
            %target = {bind(written, 2)}
            %result = call i32 @llvm.spv.resource.load.typedbuffer({fetched} %source, i32 1)
            call void @llvm.spv.resource.store.typedbuffer({written} %target, i32 1,
                                                           <4 x float> splat (float 2.0))
            %texel = {element(written, "%target", 1)}
            %lane2 = getelementptr float, {POINTER} %texel, i32 2
            store float 3.0, {POINTER} %lane2""", [0],
                               Input(pack(1, -5), 1, Kind.FETCHED_TEXELS, format=R32_SINT),
                               Input(bytes(32), 2, Kind.TEXELS, format=RGBA32_FLOAT))
        self.assertEqual(results[0], unpack(pack(-5)))
        self.assertEqual(results[2], unpack(struct.pack("8f", 0, 0, 0, 0, 2, 2, 3, 2)))

    def test_atomics_on_texels(self) -> None:
        for handle, format in [(image("i32", 33), R32_UINT),
                               (image("i32", 24, name="SignedImage"), R32_SINT)]:
            results = self.results(f"""%image = {bind(handle, 1)}
                %sum = {element(handle, "%image", 1)}
                %own = {element(handle, "%image", "%input")}
                atomicrmw add {POINTER} %sum, i32 %input monotonic
                cmpxchg {POINTER} %own, i32 7, i32 8 monotonic monotonic
                %result = load atomic i32, {POINTER} %own monotonic, align 4
                store atomic i32 %lane, {POINTER} %own monotonic, align 4""", [2, 3],
                                   Input(pack(0, 1, 7, 9), 1, Kind.TEXELS, format=format))
            self.assertEqual(results, [[8, 9], [0, 6, 0, 1]])

    def test_images_of_one_dimension(self) -> None:
        for handle in (image("float", 3, dim=0), image("float", 0, 1, dim=0)):
            device.translate(shader(f"""%it = {bind(handle, 1, 4, "%lane")}
                %size = call i32 @llvm.spv.resource.getdimensions.x({handle} %it)
                %texel = {element(handle, "%it", "%size")}
                %result = load i32, {POINTER} %texel""" + OUTPUT))

    def test_constant_buffer(self) -> None:
        padded = '<{ [1 x <{ i32, target("spirv.Padding", 12) }>], i32 }>'
        handle = buffer_type(f"<{{ <3 x i32>, i32, {padded} }}>", False, 2)
        results = self.results(f"""%handle = {bind(handle, 1)}
            store {handle} %handle, ptr @handle
            %scale = load i32, ptr addrspace(12) @scale
            %item = getelementptr [16 x i8], ptr addrspace(12) @items, i32 %input
            %value = load i32, ptr addrspace(12) %item
            %result = mul i32 %value, %scale""", [1, 0], Input(pack(*range(12)), 1, Kind.UNIFORM),
                               declarations=f"""@handle = global {handle} poison
            @unused = external addrspace(12) global <3 x i32>
            @scale = external addrspace(12) global i32
            @items = external addrspace(12) global {padded}
            !hlsl.cbs = !{{!0}}
            !0 = !{{ptr @handle, ptr addrspace(12) @unused, ptr addrspace(12) @scale,
                    ptr addrspace(12) @items}}""")
        self.assertEqual(results[0], [24, 12])

    def test_push_and_specialization_constants(self) -> None:
        results = self.results("""
            %pushed = load i32, ptr addrspace(13) getelementptr (i8, ptr addrspace(13) @push, i32 4)
            %given = call i32 @_Z20__spirv_SpecConstantii(i32 4, i32 1)
            %default = call i32 @_Z20__spirv_SpecConstantii(i32 5, i32 300)
            %sum = add i32 %pushed, %given
            %result = add i32 %sum, %default""", [0], Input(pack(0, 1), kind=Kind.PUSH_CONSTANTS),
                               Input(pack(20), 4, Kind.SPECIALIZATION), declarations="""
            @push = external addrspace(13) global {float, i32}
            declare i32 @_Z20__spirv_SpecConstantii(i32, i32)""")
        self.assertEqual(results[0], [321])


class Variables(ShaderTest):
    def test_first_values_of_odd_types(self) -> None:
        results = self.results("""
            %flag = getelementptr {i1, i12}, ptr addrspace(10) @table, i32 %input
            %number = getelementptr i8, ptr addrspace(10) %flag, i32 2
            %is_set = load i1, ptr addrspace(10) %flag
            %narrow = load i12, ptr addrspace(10) %number
            %wide = zext i12 %narrow to i32
            %bits = load <4 x i1>, ptr addrspace(10) @bits
            %packed = bitcast <4 x i1> %bits to i4
            %other = zext i4 %packed to i32
            %result = select i1 %is_set, i32 %wide, i32 %other""", [0, 1], declarations="""
            @table = internal addrspace(10) global [2 x {i1, i12}]
                [{i1, i12} {i1 true, i12 1234}, {i1, i12} {i1 false, i12 5}]
            @bits = internal addrspace(10) global <4 x i1> <i1 true, i1 false, i1 true, i1 true>""")
        self.assertEqual(results[0], [1234, 13])

    def test_built_in_variables_of_the_modules_own(self) -> None:
        [words] = self.results(
            """%ids = load <3 x i32>, ptr addrspace(7) @own
               %x = extractelement <3 x i32> %ids, i32 0
               %groups = load i64, ptr addrspace(7) getelementptr (
                 i8, ptr addrspace(7) @__spirv_BuiltInNumWorkgroups, i32 8)
               %narrow = trunc i64 %groups to i32
               %result = add i32 %x, %narrow""", (0, 0, 0), declarations="""
            @own = external addrspace(7) constant <3 x i32>, !spirv.Decorations !{!{i32 11, i32 27}}
            @__spirv_BuiltInNumWorkgroups = external addrspace(7) constant <3 x i64>""")
        self.assertEqual(words, [1, 2, 3])

    def test_groupshared_memory(self) -> None:
        results = self.results("""%own = getelementptr i8, ptr addrspace(3) @shared, i32 %lane
            %byte = trunc i32 %input to i8
            store i8 %byte, ptr addrspace(3) %own
            call void @llvm.spv.group.memory.barrier.with.group.sync()
            %result = load i32, ptr addrspace(3) @shared""", [1, 2, 3, 4],
                               declarations="@shared = addrspace(3) global float zeroinitializer")
        self.assertEqual(results[0], [0x04030201] * 4)

    def test_float_atomics(self) -> None:
        for content in ("[0 x float]", "[0 x i8]"):
            handle = buffer_type(content)
            body = f"""%floats = {bind(handle, 1)}
                %sum = {element(handle, "%floats")}
                %result = add i32 %input, 0
                atomicrmw fadd {POINTER} %sum, float 1.5 monotonic"""
            self.assertEqual(self.results(body, [0] * 4, Input(pack(0), 1))[1],
                             unpack(struct.pack("f", 6)))
            device.translate(shader(INPUT + body), "--spirv-ext=+SPV_EXT_shader_atomic_float_add")

    def test_pointer_stored_as_another_type(self) -> None:
        for cast, stored in [("ptrtoint", "i64"), ("addrspacecast", "ptr")]:
            results = self.results(f"""%slots = alloca [2 x i64]
                %slot = getelementptr i64, ptr %slots, i32 %lane
                %cast = {cast} {POINTER} %word to {stored}
                store {stored} %cast, ptr %slot
                %pointer = load {POINTER}, ptr %slot
                %again = load i32, {POINTER} %pointer
                %result = add i32 %again, 1""", [4, 7])
            self.assertEqual(results[0], [5, 8])

    def test_address_in_a_constant(self) -> None:
        results = self.results(
            "%result = and i32 ptrtoint (ptr getelementptr (i8, ptr @bytes, i32 6) to i32), 3",
            declarations="@bytes = global [8 x i8] zeroinitializer, align 4")
        self.assertEqual(results[0], [2])

    def test_calls_with_tokens(self) -> None:
        results = self.results("""
            %once = call i32 @total(i32 %input)
            %result = call i32 @total(i32 %once)""", [1, 2], declarations="""
            @text = private constant [2 x i8] c"a\\00"
            @llvm.used = appending global [2 x ptr] [ptr @text, ptr @total],
                section "llvm.metadata"
            define internal i32 @total(i32 %value) convergent {
              %token = call token @llvm.experimental.convergence.entry()
              %sum = call i32 @llvm.spv.wave.reduce.sum(i32 %value)
                  ["convergencectrl"(token %token)]
              ret i32 %sum
            }""")
        self.assertEqual(results[0], [6, 6])


class Coherence(ShaderTest):
    def decorated(self, decoration: str, body: str) -> list[int]:
        """The bindings that have the decoration, of those that the body and this use."""
        constant, texels = buffer_type("[0 x i32]", False), image("i32", 33)
        text = harness.disassemble(device.translate(shader(f"""
            %constant = {bind(constant, 1)}
            %source = {element(constant, "%constant")}
            %texels = {bind(texels, 2)}
            %texel = {element(texels, "%texels")}
            %result = load i32, {POINTER} %source
            store i32 %result, {POINTER} %texel
            {body}""" + OUTPUT)))
        return sorted(int(binding) for name, binding in re.findall(r"(%\w+) Binding (\d)", text)
                      if f"{name} {decoration}" in text)

    def test_what_is_ordered_is_coherent(self) -> None:
        for body, expected in {
            "fence release": [0, 2],
            f"atomicrmw add {POINTER} %word, i32 1 acq_rel": [0, 2],
            f"load atomic i64, {POINTER} %word acquire, align 8": [0, 0, 2],
            f"cmpxchg {POINTER} %word, i32 0, i32 1 monotonic acquire": [0, 2],
            f"atomicrmw add {POINTER} %word, i32 1 monotonic": [],
            "call void @llvm.spv.group.memory.barrier.with.group.sync()": [],
        }.items():
            with self.subTest(body):
                self.assertEqual(self.decorated("Coherent", body), expected)

    def test_volatile_texels(self) -> None:
        self.assertEqual(self.decorated("Volatile", ""), [])
        self.assertEqual(self.decorated("Volatile", f"load volatile i32, {POINTER} %texel"), [2])


class Floats(ShaderTest):
    def test_contraction_does_not_allow_reassociation(self) -> None:
        """The sum of 2**30 and 1 rounds to the first, so taking that away again leaves nothing."""
        self.assertEqual(self.results("""%small = uitofp i32 %input to float
            %shifted = shl i32 %input, 30
            %large = uitofp i32 %shifted to float
            %sum = fadd contract float %large, %small
            %difference = fsub contract float %sum, %large
            %result = fptoui float %difference to i32""", [1]), [[0]])

    def test_halves_unpack_to_any_float(self) -> None:
        [words] = self.results("""%pair = call <2 x half> @llvm.spv.unpackhalf2x16(i32 %input)
                                  %doubled = fadd <2 x half> %pair, %pair
                                  %result = bitcast <2 x half> %doubled to i32""", (0x3C004200,))
        self.assertEqual(words, [0x40004600])

    def test_the_contraction_option_overrides_the_flags(self) -> None:
        ir = shader(f"""%x = load float, {POINTER} %word
                        %y = call reassoc float @llvm.fmuladd(float %x, float %x, float %x)
                        %z = fmul float %y, %y
                        store float %z, {POINTER} %word""")
        for setting, fused, exact in ("on", 1, 1), ("off", 0, 3), ("fast", 1, 0):
            text = harness.disassemble(device.translate(ir, f"--spirv-fp-contract={setting}"))
            self.assertEqual((text.count(" Fma "), text.count("NoContraction")), (fused, exact))

    def test_listed_modes(self) -> None:
        def listing(mode: str) -> str:
            return harness.disassemble(device.translate(
                shader("", f"!spirv.ExecutionMode = !{{!0}}\n!0 = !{{ptr @main, {mode}}}")))

        self.assertRegex(listing("i32 4463, i32 32"), r"OpExecutionMode %\w+ RoundingModeRTZ 32")
        with self.assertRaisesRegex(harness.Failure, "execution modes"):
            listing("i32 31")

    def test_multiply_add_keeps_its_place(self) -> None:
        for flags in ("", "reassoc"):
            text = harness.disassemble(device.translate(shader(f"""
                %x = load float, {POINTER} %word
                %y = call {flags} float @llvm.fmuladd(float %x, float %x, float %x)
                store float %y, {POINTER} %word""")))
            self.assertEqual("NoContraction" in text, not flags)


class Modules(unittest.TestCase):
    def test_versions(self) -> None:
        body = INPUT + """%vector = insertelement <2 x i32> zeroinitializer, i32 %input, i32 0
            %is_odd = trunc i32 %input to i1
            %chosen = select i1 %is_odd, <2 x i32> %vector, <2 x i32> <i32 9, i32 9>
            %result = extractelement <2 x i32> %chosen, i32 0""" + OUTPUT
        for triple, vulkan, version in [
            ("spirv-unknown-vulkan1.0-compute", "1.0", 0), ("spirv-pc-vulkan1.1-compute", "1.1", 3),
            ("spirv-unknown-vulkan1.2-compute", "1.2", 5), ("spirv-pc-vulkan1.3-compute", "1.3", 6),
            ("spirv1.4-unknown-vulkan1.3-compute", "1.2", 4), ("spirv", "1.2", 5),
        ]:
            with self.subTest(triple):
                module = device.translate(shader(body, lanes=2, triple=triple), vulkan=vulkan)
                self.assertEqual(module.read_bytes()[5], version)
                self.assertEqual(device.run_shaders([(module, [3, 4])]), [[3, 9]])

    def test_library(self) -> None:
        text = harness.disassemble(harness.translate(harness.scratch_file("library.ll", """
            target triple = "spirv-unknown-vulkan1.3-library"
            declare float @imported(float)
            define internal float @helper(float %x) { ret float %x }
            define float @exported(float %x) {
              %y = call float @helper(float %x)
              %z = call float @imported(float %y)
              ret float %z
            }""")))
        self.assertEqual(sorted(re.findall(r'LinkageAttributes "(\w+)" (\w+)', text)),
                         [("exported", "Export"), ("imported", "Import")])

    @staticmethod
    def keeping_pointers(name: str, binding: int, attributes: str = "#0") -> str:
        """A function that adds 1 to its word, or to a variable, through a table of pointers."""
        return f"""define void @{name}() {attributes} {{
            %own = alloca i32\n%table = alloca [2 x ptr]
            %buffer = {bind(HANDLE, binding)}\n%word = {element(HANDLE, "%buffer")}
            %cast = addrspacecast {POINTER} %word to ptr\n{INPUT}
            %slot = getelementptr ptr, ptr %table, i32 1
            store ptr %own, ptr %table\nstore ptr %cast, ptr %slot
            %picked = getelementptr ptr, ptr %table, i32 %input
            %pointer = load ptr, ptr %picked
            %sum = add i32 %input, 1\nstore i32 %sum, ptr %pointer
            ret void\n}}\n"""

    def test_pointers_in_memory_stay_with_their_entry_point(self) -> None:
        module = device.translate(shader("").replace("@main", "@idle") + "".join(
            self.keeping_pointers(*each) for each in [("before", 1), ("main", 0), ("after", 2)]))
        self.assertEqual(device.run_shaders([(module, [0]), (module, [1])]), [[0], [2]])
        used = dict(re.findall(r'OpEntryPoint \S+ \S+ "(\w+)"(.*)', harness.disassemble(module)))
        self.assertEqual([len(used[name].split()) for name in ("before", "main", "after")], [1] * 3)

    def test_exports_do_not_reach_each_others_stacks(self) -> None:
        source = 'target triple = "spirv-unknown-vulkan1.3-library"\n' + "".join(
            self.keeping_pointers(name, 0, "") for name in ("first", "second"))
        module = harness.translate(harness.scratch_file("library.ll", source))
        self.assertEqual(harness.disassemble(module).count("OpSwitch"), 2)

    def test_a_library_runs_constructors_only_through_its_entry_points(self) -> None:
        ir = shader(f"""call void @start()
                        %value = load i32, ptr addrspace(10) @static
                        store i32 %value, {POINTER} %word""", """
            @static = internal addrspace(10) global i32 0
            @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}]
              [{i32, ptr, ptr} {i32 65535, ptr @start, ptr null}]
            define internal void @start() { store i32 7, ptr addrspace(10) @static ret void }""",
                    triple="spirv1.6-unknown-vulkan1.3-library")
        self.assertEqual(device.run_shaders([(device.translate(ir), [0])]), [[7]])
        with self.assertRaisesRegex(harness.Failure, "constructors"):
            device.translate(ir + "define void @exported() { ret void }")

    def test_region_tree(self) -> None:
        source = shader("""%root = call token @llvm.experimental.convergence.entry()
            br label %loop
            loop: %token = call token @llvm.experimental.convergence.loop()
                ["convergencectrl"(token %root)]
            br i1 undef, label %leave, label %inner
            inner: br i1 undef, label %inner, label %loop
            leave: call i1 @llvm.spv.wave.is.first.lane() ["convergencectrl"(token %token)]
            br label %end
            end:""")
        tree = harness.run(harness.FERRY, "--print-convergence-regions",
                           harness.scratch_file("regions.ll", source), "-o", "-")
        self.assertEqual(tree.splitlines(), ["function @main with token: %entry %end",
                                             "  loop with token: %loop %leave", "    loop: %inner"])

    def test_refusals(self) -> None:
        plane = image("i32", 33, dim=1)
        for message, source in {
            "can't be recursive": shader("call void @again()",
                                         "define void @again() { call void @again()\nret void }"),
            "can't be traced": shader("%p = inttoptr i32 %lane to ptr\nstore i32 0, ptr %p"),
            "pointer from a buffer": shader(f"%p = load ptr, {POINTER} %word\nstore i32 0, ptr %p"),
            "a pixel shader has no workgroup": shader("").replace('="compute"', '="pixel"'),
            "hlsl.numthreads": shader("", lanes=0),
            "doesn't define 'missing'": shader("call void @missing()", "declare void @missing()"),
            "must be constants": shader(f"""%it = {bind(HANDLE, 7).replace("i32 7", "i32 %lane")}
                %p = {element(HANDLE, "%it")}
                store i32 0, {POINTER} %p"""),
            "no sin for doubles": shader(f"""%x = call double @llvm.sin(double 1.0)
                store double %x, {POINTER} %word"""),
            "three lanes": shader(f"""%x = load <2 x float>, {POINTER} %word
                %y = call <2 x float> @llvm.spv.cross(<2 x float> %x, <2 x float> %x)
                store <2 x float> %y, {POINTER} %word"""),
            "one index can.t name a texel": shader(f"""%it = {bind(plane, 1)}
                %p = {element(plane, '%it')}
                store i32 0, {POINTER} %p"""),
            "have elements": shader(f"""%p = {element('target("spirv.Sampler")', "poison")}
                store i32 0, {POINTER} %p"""),
            "one variable of push": shader(
                "\n".join(f"load volatile i32, ptr addrspace(13) @{name}" for name in "ab"),
                "\n".join(f"@{name} = external addrspace(13) global i32" for name in "ab")),
        }.items():
            with self.subTest(message), self.assertRaisesRegex(
                    harness.Failure, f"exited with 1:\n.*in function '(main|again)'.*{message}"):
                device.translate(source)


if __name__ == "__main__":
    unittest.main()
