// What happens while the code is lifted: instructions and positions are written down.
#include "lift/debug/reader.h"

static DebugReader *reader_of(Lifter *lifter) {
  if (!lifter->debug) {
    lifter->debug = NEW(lifter->ir->arena, DebugReader);
    *lifter->debug = (DebugReader){lifter, lifter->ir};
  }
  return lifter->debug;
}

// Lines and scopes end with their block.
static Event *position_of(DebugReader *reader) {
  Block block = reader->lifter->frame.block;
  if (reader->position.block != block)
    reader->position = (Event){block};
  return &reader->position;
}

// Only the last position before an instruction counts.
static bool supersedes(const Event *event, const Event *earlier) {
  return !earlier->record && earlier->block == event->block && earlier->after == event->after;
}

static void add_event(DebugReader *reader, const Description *record) {
  Event event = *position_of(reader);
  if (!event.block)
    return;
  event.after = LLVMGetLastInstruction(event.block);
  event.record = record;
  if (reader->events.count && supersedes(&event, &LAST(&reader->events)))
    reader->events.count--;
  PUSH(reader->ir->arena, &reader->events, event);
}

static void set_line(DebugReader *reader, uint32_t file, uint64_t line, uint64_t column) {
  Event *position = position_of(reader);
  position->file = file;
  position->line = (uint32_t)line;
  position->column = (uint32_t)column;
  add_event(reader, NULL);
}

// Tells whether the instruction is one that only moves the position.
static bool move_position(DebugReader *reader, const Description *at) {
  enum { FILE_AT, LINE_AT, COLUMN_AT = 3 };
  const uint32_t *operands = at->operands.items;
  if (at->opcode == DEBUG(Scope) || at->opcode == DEBUG(NoScope)) {
    Event *position = position_of(reader);
    position->scope = first_id(at->operands);
    position->inlined_at = at->operands.count > 1 ? operands[1] : 0;
    if (position->scope)
      add_event(reader, NULL);
    else
      set_line(reader, 0, 0, 0);
  } else if (at->opcode == DEBUG(Line) && at->operands.count > COLUMN_AT) {
    set_line(reader, operands[FILE_AT], decode_number(reader, at->set, operands[LINE_AT]),
             decode_number(reader, at->set, operands[COLUMN_AT]));
  } else if (at->opcode == DEBUG(NoLine)) {
    set_line(reader, 0, 0, 0);
  } else {
    return false;
  }
  return true;
}

// llvm-spirv has the opcodes of these two swapped. Only the first names a template after itself.
static unsigned meant_opcode(DebugReader *reader, const Description *at) {
  if ((at->opcode != DEBUG(TypeTemplateTemplateParameter) &&
       at->opcode != DEBUG(TypeTemplateParameterPack)) ||
      at->operands.count < 2)
    return at->opcode;
  bool names_template = defining_opcode(reader->lifter, at->operands.items[1]) == SpvOpString;
  return names_template ? DEBUG(TypeTemplateTemplateParameter) : DEBUG(TypeTemplateParameterPack);
}

static void gather(DebugReader *reader, const Instruction *at) {
  enum { SET, NUMBER, OPERANDS };
  DebugSet set = definition_of(reader->lifter, at->operands[SET])->debug_set;
  Description read = {at->result, at->operands[NUMBER], set,
                      (Ids){at->operands + OPERANDS, at->count - OPERANDS}};
  if (read.set == DEBUG_SET_NONE || move_position(reader, &read))
    return;
  read.opcode = meant_opcode(reader, &read);
  Arena *arena = reader->ir->arena;
  Description *description = arena_copy(arena, &read, sizeof read);
  if (read.opcode == DEBUG(Declare) || read.opcode == DEBUG(Value)) {
    add_event(reader, description);
  } else if (read.opcode == DEBUG(FunctionDefinition)) {
    PUSH(arena, &reader->definitions, description);
  } else {
    map_put(arena, &reader->descriptions, read.id, description);
    PUSH(arena, &reader->all, description);
  }
}

Value lift_debug_instruction(Lifter *lifter) {
  const Instruction *at = lifter->at;
  DebugReader *reader = reader_of(lifter);
  if (at->opcode == SpvOpLine)
    set_line(reader, at->operands[0], at->operands[1], at->operands[2]);
  else if (at->opcode == SpvOpNoLine)
    set_line(reader, 0, 0, 0);
  else
    gather(reader, at);
  return NULL;
}
