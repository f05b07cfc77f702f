// The order of work, and the last checks.
#include "lift/debug/reader.h"

static void find_producer(DebugReader *reader) {
  Lifter *lifter = reader->lifter;
  for (Instruction at = {0}; parser_next(lifter->parser, &at) && at.offset < lifter->globals_end;) {
    if (at.opcode != SpvOpModuleProcessed && at.opcode != SpvOpString)
      continue;
    Slice text = slice_of((const char *)at.operands);
    if (slice_take(&text, PRODUCER_PREFIX) && text.length)
      reader->producer = LLVMMDStringInContext2(reader->ir->context, text.start, text.length);
  }
}

static void build_nodes(DebugReader *reader) {
  FOR_EACH (each, &reader->all)
    if ((*each)->opcode == DEBUG(Function))
      reader->is_optimized |= (decode(reader, *each).numbers[DI_FLAGS] & DI_IS_OPTIMIZED) != 0;
  FOR_EACH (each, &reader->all)
    if (!reader->first_unit && (*each)->opcode == DEBUG(CompilationUnit))
      reader->first_unit = built(reader, (*each)->id, KINDS(UNIT));
  FOR_EACH (each, &reader->all) {
    built(reader, (*each)->id, 0);
    arena_reset(reader->ir->scratch);
  }
  FOR_EACH (each, &reader->all) {
    complete_node(reader, *each);
    arena_reset(reader->ir->scratch);
  }
}

typedef struct {
  DebugRef node;
  unsigned next_link;
  uint64_t height;
} Climb;

// LLVM's verifier and printer recurse along links, and a long enough chain overflows the stack.
static bool is_shallow(DebugReader *reader, DebugRef root, Map *heights) {
  enum { GREATEST_HEIGHT = 4096 };
  Arena *scratch = reader->ir->scratch;
  VECTOR(Climb) path = {0};
  if (accessor_link_count(root) && map_add(scratch, heights, KEY(root)))
    PUSH(scratch, &path, (Climb){root});
  while (path.count) {
    Climb *top = &LAST(&path);
    if (top->next_link == accessor_link_count(top->node)) {
      Climb done = POP(&path);
      if (done.height >= GREATEST_HEIGHT)
        return false;
      map_put_number(scratch, heights, KEY(done.node), done.height + 1);
      continue;
    }
    DebugRef link = accessor_link(top->node, top->next_link);
    uint64_t known = accessor_link_count(link) ? map_get(heights, KEY(link)).number : 0;
    top->height = MAX(top->height, known);
    if (!known && accessor_link_count(link) && map_add(scratch, heights, KEY(link)))
      PUSH(scratch, &path, (Climb){link}); // the link is looked at again afterwards
    else
      top->next_link++;
  }
  return true;
}

// From both ends, since which links count as leading back depends on where the walk starts.
static bool are_all_shallow(DebugReader *reader) {
  Map forward = {0}, backward = {0};
  for (size_t i = 0, count = reader->all.count; i < count; i++) {
    if (!is_shallow(reader, reader->all.items[i]->node, &forward) ||
        !is_shallow(reader, reader->all.items[count - 1 - i]->node, &backward))
      return false;
  }
  return true;
}

static void pair_function(DebugReader *reader, uint32_t described, uint64_t defined) {
  Description *subprogram = built(reader, described, KINDS(SUBPROGRAM));
  Value function = value_if(reader->lifter, (uint32_t)defined, DEFINED_FUNCTION);
  if (!subprogram || !subprogram->is_definition || subprogram->is_attached || !function ||
      map_get(&reader->subprograms, KEY(function)).pointer)
    return;
  subprogram->is_attached = true;
  map_put(reader->ir->arena, &reader->subprograms, KEY(function), subprogram);
}

static void pair_symbols(DebugReader *reader) {
  FOR_EACH (each, &reader->definitions)
    if ((*each)->operands.count > 1)
      pair_function(reader, (*each)->operands.items[0], (*each)->operands.items[1]);
  FOR_EACH (each, &reader->all) {
    DebugKind kind = (*each)->kind;
    if (kind != NODE_SUBPROGRAM && kind != NODE_GLOBAL)
      continue;
    uint64_t id = decode(reader, *each).numbers[DI_SYMBOL];
    Value variable = value_if(reader->lifter, (uint32_t)id, DEFINED_VALUE);
    if (kind == NODE_SUBPROGRAM)
      pair_function(reader, (*each)->id, id);
    else if (LLVMIsAGlobalVariable(variable))
      accessor_describe_global(variable, (*each)->node);
  }
}

static void add_flag(const Ir *ir, const char *name, uint64_t value) {
  LLVMAddModuleFlag(ir->module, LLVMModuleFlagBehaviorWarning, name, strlen(name),
                    LLVMValueAsMetadata(LLVMConstInt(ir->i32, value, false)));
}

// The checks along the way drop single instructions. What only the verifier finds costs all.
void attach_debug_information(Lifter *lifter) {
  enum { OLDEST_DWARF = 2, NEWEST_DWARF = 5 };
  DebugReader *reader = lifter->debug;
  Ir *ir = lifter->ir;
  find_producer(reader);
  gather_notes(reader);
  build_nodes(reader);
  bool is_usable = are_all_shallow(reader);
  arena_reset(ir->scratch);
  if (!is_usable) {
    warn_of_dropped(reader, "everything, since its nodes form too long a chain");
    return;
  }
  pair_symbols(reader);
  attach_to_code(reader);
  if (!reader->units.count)
    return;
  FOR_EACH (unit, &reader->units)
    LLVMAddNamedMetadataOperand(ir->module, "llvm.dbg.cu", LLVMMetadataAsValue(ir->context, *unit));
  if (job_own_message(ir->job, accessor_verify_module(ir->module, NULL))) {
    warn_of_dropped(reader, "everything, since it fails LLVM's verifier");
    LLVMStripModuleDebugInfo(ir->module);
    return;
  }
  if (reader->dwarf_version >= OLDEST_DWARF && reader->dwarf_version <= NEWEST_DWARF)
    add_flag(ir, "Dwarf Version", reader->dwarf_version);
  add_flag(ir, "Debug Info Version", LLVMDebugMetadataVersion());
}
