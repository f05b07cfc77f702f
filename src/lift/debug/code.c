// Within functions: lines, scopes, and where variables are.
#include "lift/debug/reader.h"

typedef struct {
  DebugReader *reader;
  uint32_t id;
  Value function;
  const Description *subprogram;
  const Event *next, *end;
} Walk;

// NULL if the event has none, or if its scope lies in another function.
static const Description *scope_at(const Walk *walk, const Event *event, DebugRef *inlined_at) {
  const Description *scope = built(walk->reader, event->scope, LOCAL_SCOPE_KINDS);
  const Description *call = built(walk->reader, event->inlined_at, KINDS(LOCATION));
  if (!scope || (scope->kind == NODE_SUBPROGRAM && !scope->is_definition) ||
      (call ? call : scope)->function != walk->subprogram)
    return NULL;
  *inlined_at = call ? call->node : NULL;
  return scope;
}

// LLVM takes a line's file from its scope.
static DebugRef make_location(const Walk *walk, const Event *event, const Description *scope,
                              DebugRef inlined_at) {
  LLVMContextRef context = walk->reader->ir->context;
  DebugRef node = scope->node, file = event->line ? file_node(walk->reader, event->file) : NULL;
  if (file && file != scope->file) {
    DebugNode block = {NODE_BLOCK_FILE, .links = {[DI_SCOPE] = node, [DI_FILE] = file}};
    node = accessor_make_debug_node(context, &block);
  }
  return LLVMDIBuilderCreateDebugLocation(context, event->line, event->column, node, inlined_at);
}

static DebugRef location_at(const Walk *walk, const Event *event) {
  DebugRef inlined_at = NULL;
  const Description *scope = scope_at(walk, event, &inlined_at);
  if (!scope && !event->line)
    return NULL;
  return make_location(walk, event, scope ? scope : walk->subprogram, inlined_at);
}

// NULL unless the function can name the value.
static Value value_in(const Walk *walk, uint32_t id) {
  Value value = value_if(walk->reader->lifter, id, DEFINED_VALUE);
  if (!value || is_constant_value(value))
    return value;
  Value owner = LLVMIsAArgument(value) ? LLVMGetParamParent(value) : function_around(value);
  return owner == walk->function ? value : NULL;
}

// LLVM lets only one variable be each argument of a function, inlined ones aside.
static bool claims_argument(const Walk *walk, DebugRef variable) {
  DebugReader *reader = walk->reader;
  uint64_t number = accessor_read_debug_node(variable).numbers[DI_ARGUMENT];
  if (!number)
    return true;
  MapValue *known =
      map_place(reader->ir->arena, &reader->arguments, PAIR_KEY(walk->subprogram->id, number));
  if (!known->pointer)
    known->pointer = variable;
  return known->pointer == variable;
}

// What can't be followed is optimized out, so that no earlier value seems to last.
static void add_record(const Walk *walk, const Event *event, Value before) {
  enum { VARIABLE, VALUE, EXPRESSION, INDEXES };
  const char *const lost = "locations of variables that LLVM can't express";
  DebugReader *reader = walk->reader;
  Ids operands = event->record->operands;
  const Description *variable = built(reader, first_id(operands), KINDS(LOCAL));
  if (!variable || operands.count < INDEXES) {
    warn_of_dropped(reader, lost);
    return;
  }
  DebugRef inlined_at = NULL;
  const Description *scope = scope_at(walk, event, &inlined_at);
  scope = scope ? scope : walk->subprogram;
  DebugRecord record = {value_in(walk, operands.items[VALUE]), variable->node,
                        built_node(reader, operands.items[EXPRESSION], KINDS(EXPRESSION)),
                        make_location(walk, event, scope, inlined_at),
                        event->record->opcode == DEBUG(Declare)};
  if (scope->function != variable->function ||
      (!inlined_at && !claims_argument(walk, variable->node))) {
    warn_of_dropped(reader, lost);
    return;
  }
  if (!record.expression || !fits_variable(record.expression, variable->size) ||
      operands.count > INDEXES) {
    record.expression = accessor_make_expression(reader->ir->context, NULL, 0);
    record.value = NULL;
  }
  if (!record.value || (record.is_address && !is_pointer(type_of(record.value)))) {
    const Description *none = description_of(reader, operands.items[VALUE]);
    if (!none || none->opcode != DEBUG(InfoNone))
      warn_of_dropped(reader, lost);
    record.value = LLVMGetPoison(reader->ir->i32);
    record.is_address = false;
  }
  accessor_add_record(before, &record);
}

// LLVM wants every call to have a location, for when it is inlined. No record may precede a phi.
static void walk_block(Walk *walk, Block block) {
  const Event *first_record = walk->next;
  DebugRef location = NULL;
  Value previous = NULL;
  FOR_EACH_INSTRUCTION (instruction, block) {
    const Event *first = walk->next;
    while (walk->next < walk->end && walk->next->block == block && walk->next->after == previous)
      walk->next++;
    if (walk->next != first)
      location = location_at(walk, walk->next - 1);
    for (; first_record < walk->next && !LLVMIsAPHINode(instruction); first_record++)
      if (first_record->record)
        add_record(walk, first_record, instruction);
    if (location && !as_alloca(instruction))
      LLVMInstructionSetDebugLoc(instruction, location);
    else if (as_call(instruction))
      LLVMInstructionSetDebugLoc(instruction,
                                 make_location(walk, &(Event){0}, walk->subprogram, NULL));
    previous = instruction;
  }
  while (walk->next < walk->end && walk->next->block == block)
    walk->next++;
}

// A function that has lines and no scopes gets the least that LLVM needs to keep the lines.
static Description *invent_subprogram(Walk *walk) {
  DebugReader *reader = walk->reader;
  const Event *first = NULL;
  for (const Event *event = walk->next; event < walk->end; event++) {
    if (event->scope)
      return NULL;
    if (!first && event->line && file_node(reader, event->file))
      first = event;
  }
  if (!first)
    return NULL;
  LLVMContextRef context = reader->ir->context;
  DebugNode node = {NODE_UNIT, {[DI_LINES_ONLY] = true, [DI_LINE] = first->line}};
  node.numbers[DI_LANGUAGE] = debug_number_from_spirv(DI_LANGUAGE, SpvSourceLanguageOpenCL_C);
  node.links[DI_SCOPE] = node.links[DI_FILE] = file_node(reader, first->file);
  if (!reader->units.count)
    PUSH(reader->ir->arena, &reader->units, accessor_make_debug_node(context, &node));
  Slice name = name_of(walk->function);
  name = name.length ? name : name_of_id(reader->lifter, walk->id);
  node.kind = NODE_SUBPROGRAM;
  node.numbers[DI_FLAGS] = DI_IS_DEFINITION;
  node.numbers[DI_SCOPE_LINE] = first->line;
  node.links[DI_NAME] = make_text(reader, name);
  node.links[DI_TYPE] = built_signature(reader, (Ids){0});
  node.links[DI_UNIT] = reader->units.items[0];
  Description *subprogram = NEW(reader->ir->scratch, Description);
  subprogram->node = accessor_make_debug_node(context, &node);
  subprogram->file = node.links[DI_FILE];
  return subprogram;
}

// The function that the code's first scope lies in, or NULL.
static Description *subprogram_of_scopes(const Walk *walk) {
  for (const Event *event = walk->next; event < walk->end; event++) {
    const Description *scope = built(walk->reader, event->scope, LOCAL_SCOPE_KINDS);
    const Description *call = built(walk->reader, event->inlined_at, KINDS(LOCATION));
    if (scope)
      return (call ? call : scope)->function;
  }
  return NULL;
}

static bool is_twin(const Description *one, const Description *other) {
  DebugNode first = accessor_read_debug_node(one->node);
  DebugNode second = accessor_read_debug_node(other->node);
  return first.links[DI_NAME] == second.links[DI_NAME] &&
         first.links[DI_LINKAGE_NAME] == second.links[DI_LINKAGE_NAME] &&
         first.numbers[DI_LINE] == second.numbers[DI_LINE];
}

// llvm-spirv describes a function twice if its type or its template names a type in one of its
// blocks, and leaves the blocks in the description that it doesn't pair with the code.
static const Description *described_subprogram(const Walk *walk) {
  const Description *paired = map_get(&walk->reader->subprograms, KEY(walk->function)).pointer;
  Description *used = subprogram_of_scopes(walk);
  if (!used || !used->is_definition || used->is_attached || (paired && !is_twin(paired, used)))
    return paired;
  used->is_attached = true;
  return used;
}

static void walk_function(Walk *walk) {
  walk->subprogram = described_subprogram(walk);
  if (!walk->subprogram)
    walk->subprogram = invent_subprogram(walk);
  if (!walk->subprogram) {
    for (const Event *event = walk->next; event < walk->end; event++)
      if (event->line)
        warn_of_dropped(walk->reader, "the lines of functions that it doesn't describe");
    return;
  }
  LLVMSetSubprogram(walk->function, walk->subprogram->node);
  FOR_EACH_BLOCK (block, walk->function)
    walk_block(walk, block);
}

void attach_to_code(DebugReader *reader) {
  Lifter *lifter = reader->lifter;
  RESERVE(reader->ir->arena, &reader->events, 1); // so that there is an array to point into
  const Event *events = reader->events.items;
  size_t end = 0;
  FOR_EACH (offset, &lifter->function_offsets) {
    uint32_t id = parser_decode(lifter->parser, *offset).result;
    Value function = definition_of(lifter, id)->value;
    size_t start = end;
    while (end < reader->events.count && LLVMGetBasicBlockParent(events[end].block) == function)
      end++;
    if (!LLVMIsDeclaration(function))
      walk_function(&(Walk){reader, id, function, .next = events + start, .end = events + end});
    arena_reset(reader->ir->scratch);
  }
}
