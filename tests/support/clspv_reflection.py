"""Reads a module's NonSemantic.ClspvReflection as clvk does, into the form of Ferry's JSON."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import harness

Json = dict[str, Any]
OP_STRING, OP_IMPORT, OP_EXTENDED, OP_CONSTANT = 7, 11, 12, 43
GRAMMAR = harness.SPIRV_GRAMMAR / "extinst.nonsemantic.clspvreflection.grammar.json"

# The content of each instruction's slot, and its VkDescriptorType. The operands tell the rest.
SLOTS: dict[str, tuple[str, int | None]] = {
    "ArgumentStorageBuffer": ("buffer", 7), "ArgumentUniform": ("buffer", 6),
    "ArgumentPointerPushConstant": ("buffer", None), "ArgumentPointerUniform": ("buffer", 6),
    "ArgumentPodStorageBuffer": ("value", 7), "ArgumentPodUniform": ("value", 6),
    "ArgumentPodPushConstant": ("value", None), "ArgumentWorkgroup": ("local_size", None),
    "ArgumentSampledImage": ("image", 2), "ArgumentStorageImage": ("image", 3),
    "ArgumentUniformTexelBuffer": ("image", 4), "ArgumentStorageTexelBuffer": ("image", 5),
    "ArgumentSampler": ("sampler", 0), "LiteralSampler": ("literal_sampler", 0),
    "ImageArgumentInfoChannelOrderPushConstant": ("channel_order", None),
    "ImageArgumentInfoChannelDataTypePushConstant": ("channel_type", None),
    "NormalizedSamplerMaskPushConstant": ("sampler_mask", None),
    "ConstantDataStorageBuffer": ("constant_data", 7),
    "ConstantDataPointerPushConstant": ("constant_data", None),
    "ProgramScopeVariablesStorageBuffer": ("variable_data", 7),
    "ProgramScopeVariablePointerPushConstant": ("variable_data", None),
    "PrintfBufferStorageBuffer": ("printf_buffer", 7),
    "PrintfBufferPointerPushConstant": ("printf_buffer", None),
    "SpecConstantWorkgroupSize": ("group_size", None), "SpecConstantWorkDim": ("dimensions", None),
    "SpecConstantGlobalOffset": ("global_offset", None),
    "PushConstantGlobalOffset": ("global_offset", None),
    "PushConstantEnqueuedLocalSize": ("enqueued_group_size", None),
    "PushConstantGlobalSize": ("global_size", None),
    "PushConstantNumWorkgroups": ("group_count", None),
    "PushConstantRegionOffset": ("region_offset", None),
    "PushConstantRegionGroupOffset": ("region_group_offset", None),
}
FIELDS = {"Ordinal": "argument", "DescriptorSet": "set", "Binding": "binding", "Offset": "offset",
          "Size": "size", "Mask": "sampler_mask"}
ARGUMENT_FIELDS = "name", "type_name", "address_qualifier", "access_qualifier", "type_qualifier"


def _instructions(module: Path) -> Iterator[tuple[str, Json]]:
    """Each with its operands by name: numbers, texts, and the operands of earlier ones."""
    grammar = {row["opcode"]: row for row in json.loads(GRAMMAR.read_text())["instructions"]}
    code, at = module.read_bytes(), 20
    values: dict[int, Any] = {}
    while at < len(code):
        opcode, count = struct.unpack_from("2H", code, at)
        words = struct.unpack_from(f"{count - 1}I", code, at + 4)
        if opcode in (OP_STRING, OP_IMPORT):
            values[words[0]] = code[at + 8:code.index(0, at + 8)].decode(errors="surrogateescape")
        elif opcode == OP_CONSTANT:
            values[words[1]] = words[2]
        elif opcode == OP_EXTENDED and values[words[2]] == "NonSemantic.ClspvReflection.5":
            row, given = grammar[words[3]], [values.get(word) for word in words[4:]]
            values[words[1]] = {operand["name"]: value for operand, value
                                in zip(row["operands"], given)} | {"all": given}
            yield row["opname"], values[words[1]]
        at += 4 * count


def _slot(name: str, operands: Json) -> Json:
    content, descriptor_type = SLOTS[name]
    slot = {"content": content} | {FIELDS[key]: operands[key] for key in FIELDS if key in operands}
    if name == "ArgumentWorkgroup":
        counted = {} if operands["ElemSize"] == 1 else {"unit": operands["ElemSize"]}  # by clspv
        return slot | counted | {"passing": "spec_constant", "spec_id": operands["SpecId"],
                                 "size": 4}
    if name.startswith("SpecConstant"):
        ids = operands["all"]
        assert ids == [*range(ids[0], ids[0] + len(ids))]
        return slot | {"passing": "spec_constant", "spec_id": ids[0], "size": 4 * len(ids)}
    if descriptor_type is None:
        return slot | {"passing": "push_constant"}
    return slot | {"passing": "block_member" if "offset" in slot else "descriptor",
                   "descriptor_type": descriptor_type}


def _entry_point(operands: Json) -> Json:
    return {"name": operands["Name"], "role": "kernel", "attributes": operands["Attributes"],
            "required_group_size": [0, 0, 0], "required_subgroup_size": 0, "slots": [],
            "arguments": [None] * operands["NumArguments"], "may_print": operands["Flags"] & 1}


def read(module: Path) -> Json:
    """What is said of the whole module becomes a slot of every kernel."""
    whole: Json = {"constant_data": "", "variable_data": "", "printf_buffer_size": 0}
    entries, formats, shared = {}, {}, []
    for name, operands in _instructions(module):
        owner = operands.get("Decl") or operands.get("Kernel")
        if name == "Kernel":
            entries[operands["Name"]] = _entry_point(operands)
        elif name == "PropertyRequiredWorkgroupSize":
            entries[operands["Kernel"]["Name"]]["required_group_size"] = operands["all"][1:]
        elif name == "PrintfInfo":
            formats[operands["PrintfID"]] = {"text": operands["FormatString"],
                                             "argument_sizes": operands["all"][2:]}
        elif owner:
            entry = entries[owner["Name"]]
            entry["slots"].append(_slot(name, operands))
            if info := operands.get("ArgInfo"):
                entry["arguments"][operands["Ordinal"]] = dict(zip(ARGUMENT_FIELDS, info["all"]))
        elif name not in ("ArgumentInfo", "WorkgroupVariableSize"):
            shared.append(_slot(name, operands))
            if "Data" in operands:
                whole[shared[-1]["content"]] = operands["Data"].lower()
            whole["printf_buffer_size"] = operands.get("BufferSize", whole["printf_buffer_size"])
    for entry in entries.values():
        entry["slots"] += [slot for slot in shared
                           if slot["content"] != "printf_buffer" or entry["may_print"]]
        end = max((slot["offset"] + slot["size"] for slot in entry["slots"]
                   if slot["passing"] == "push_constant"), default=0)
        entry["push_constant_size"] = end + -end % 4
    return whole | {"entry_points": [*entries.values()],
                    "formats": [formats[index] for index in range(len(formats))]}
