"""Writing shaders in LLVM IR: mostly compute shaders whose 8 invocations each replace one word."""

import re

INPUT = [(lane * 2654435761 + 12345) % 2**32 for lane in range(8)]
HANDLE = 'target("spirv.VulkanBuffer", [0 x i32], 12, 1)'
POINTER = "ptr addrspace(11)"
WORD_POINTER = f"call {POINTER} @llvm.spv.resource.getpointer({HANDLE} %buffer, i32 %lane)"


class ShaderText:
    """The variable `%state` starts as the invocation's word; `%token` is the entry token."""

    def __init__(self) -> None:
        self.variables = ["%state"]
        self.lines: list[str] = []
        self.names = 0

    def name(self) -> str:
        self.names += 1
        return f"%v{self.names}"

    def do(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")

    def value(self, instruction: str) -> str:
        name = self.name()
        self.do(f"{name} = {instruction}")
        return name

    def variable(self) -> str:
        self.variables.append(self.name())
        return self.variables[-1]

    def load(self, variable: str = "%state") -> str:
        return self.value(f"load i32, ptr {variable}")

    def store(self, value: str | int, variable: str = "%state") -> None:
        self.do(f"store i32 {value}, ptr {variable}")

    def start(self, label: str) -> None:
        self.lines.append(f"{label[1:]}:")

    def jump(self, label: str) -> None:
        self.do(f"br label {label}")

    def branch(self, comparison: str, if_true: str, if_false: str) -> None:
        self.do(f"br i1 {self.value(f'icmp {comparison}')}, label {if_true}, label {if_false}")

    def switch(self, selector: str, cases: list[str], default: str) -> None:
        listed = " ".join(f"i32 {number}, label {label}" for number, label in enumerate(cases))
        self.do(f"switch i32 {selector}, label {default} [{listed}]")

    def finish(self, pointer: str) -> None:
        self.do(f"store i32 {self.load()}, {POINTER} {pointer}")
        self.do("ret void")

    def module(self) -> str:
        return "\n".join([
            'target triple = "spirv1.6-unknown-vulkan1.3-compute"',
            '@name = private constant [2 x i8] c"B\\00"',
            "define void @main() #0 {",
            "entry:",
            "  %token = call token @llvm.experimental.convergence.entry()",
            *(f"  {variable} = alloca i32" for variable in self.variables),
            "  %lane = call i32 @llvm.spv.flattened.thread.id.in.group()",
            f"  %buffer = call {HANDLE} @llvm.spv.resource.handlefrombinding("
            "i32 0, i32 0, i32 1, i32 0, ptr @name)",
            f"  %word = {WORD_POINTER}",
            f"  %input = load i32, {POINTER} %word",
            "  store i32 %input, ptr %state",
            *self.lines,
            "}",
            'attributes #0 = { convergent "hlsl.numthreads"="8,1,1" "hlsl.shader"="compute" }\n'])


def buffer_type(content: str, writable: bool = True, storage_class: int = 12) -> str:
    return f'target("spirv.VulkanBuffer", {content}, {storage_class}, {int(writable)})'


def bind(handle: str, binding: int, count: int = 1, index: str = "0", set: int = 0) -> str:
    return (f"call {handle} @llvm.spv.resource.handlefrombinding("
            f"i32 {set}, i32 {binding}, i32 {count}, i32 {index}, ptr null)")


def element(handle: str, name: str, index: str | int = 0, space: int = 11) -> str:
    return (f"call ptr addrspace({space}) @llvm.spv.resource.getpointer("
            f"{handle} {name}, i32 {index})")


def shader(body: str, declarations: str = "", lanes: int = 1,
           triple: str = "spirv1.6-unknown-vulkan1.3-compute") -> str:
    """A module around `body`, which may use `%lane` and `%word`, its word of binding 0."""
    return "\n".join([
        f'target triple = "{triple}"', declarations, "define void @main() #0 {", "entry:",
        "%lane = call i32 @llvm.spv.flattened.thread.id.in.group()",
        f"%buffer = {bind(HANDLE, 0)}", f"%word = {WORD_POINTER}", body, "ret void", "}",
        f'attributes #0 = {{ convergent "hlsl.numthreads"="{lanes},1,1"',
        '"hlsl.shader"="compute" }\n'])


# ---- Other stages --------------------------------------------------------------------------------

def stage_shader(stage: str, body: str, declarations: str = "", vulkan: str = "1.3") -> str:
    """A compute shader has a group of 4 by 2."""
    return "\n".join([
        f'target triple = "spirv-unknown-vulkan{vulkan}-{stage}"', declarations,
        "define void @main() #0 {", "entry:", body, "ret void", "}",
        f'attributes #0 = {{ convergent "hlsl.shader"="{stage}"',
        '"hlsl.numthreads"="4,2,1" }\n' if stage == "compute" else "}\n"])


def _variable(name: str, kind: str, space: int, decorations: tuple[tuple[int, ...], ...]) -> str:
    nodes = ", ".join("!{" + ", ".join(f"i32 {word}" for word in each) + "}"
                      for each in decorations)
    return f"@{name} = external addrspace({space}) global {kind}, !spirv.Decorations !{{{nodes}}}\n"


def stage_input(name: str, kind: str, *decorations: tuple[int, ...]) -> str:
    return _variable(name, kind, 7, decorations)


def stage_output(name: str, kind: str, *decorations: tuple[int, ...]) -> str:
    return _variable(name, kind, 8, decorations)


def location(number: int) -> tuple[int, int]:
    return 30, number


def builtin(number: int) -> tuple[int, int]:
    return 11, number


POSITION = stage_input("position", "<4 x float>", builtin(15))
READ_PLACE = """%position = load <4 x float>, ptr addrspace(7) @position
    %place = fptoui <4 x float> %position to <4 x i32>
    %x = extractelement <4 x i32> %place, i32 0
    %y = extractelement <4 x i32> %place, i32 1
    """


def as_pixel_shader(text: str) -> str:
    """Of a compute shader from this file. Its lanes become the pixels of rows of four."""
    text = text.replace("%lane = call i32 @llvm.spv.flattened.thread.id.in.group()",
                        f"{READ_PLACE}%row = shl i32 %y, 2\n%lane = add i32 %row, %x")
    return re.sub(r'"hlsl.numthreads"="\S+"', "", re.sub('compute"', 'pixel"', text)) + POSITION
