// Steensgaard's analysis ("Points-to Analysis in Almost Linear Time"), with the fields of Lattner's
// and Adve's Data Structure Analysis. Each value has a cell: a node for the objects that it may
// point into, and an offset. Each byte of a node has the cell of the address that it is a part of,
// and every flow merges two cells. Offsets that vary make a node periodic.
//
// Integers that are narrower than a pointer have no cell. An address that is cut into some has
// leaked, and so has whatever is put together from some: what has leaked is as if one node.
#include "legalize/points_to.h"

#include "link/reach.h"

enum { MOST_BYTES = 256 }; // of an access or a copy whose bytes are told apart

typedef struct Node Node;

typedef struct {
  Node *node; // NULL for what holds no address
  int64_t offset;
} Cell;

typedef struct {
  int64_t offset;
  Cell target;
} Field;

typedef VECTOR(Field) Fields;

struct Node {
  Cell parent;     // where this node's start is in the one that it has joined
  uint64_t period; // offsets that differ by a multiple are the same; 0 if none are
  Fields fields;
  Map places; // in `fields`, from 1, by offset
  bool has_leaked;
};

struct PointsTo {
  Legalizer *legalizer;
  Ir *ir;
  Arena *arena;
  Map nodes;
  Cell foreign;
  VECTOR(Cell) pairs; // that have yet to be merged
  VECTOR(Node *) all;
  Values constants; // that have a cell, and whose operands have yet to be related to it
  Values distances; // between two addresses
};

// ---- Nodes -------------------------------------------------------------------------------------

static Cell new_cell(PointsTo *analysis) {
  Node *node = NEW(analysis->arena, Node);
  PUSH(analysis->arena, &analysis->all, node);
  return (Cell){node};
}

static Cell shifted(Cell cell, int64_t distance) {
  return (Cell){cell.node, (int64_t)((uint64_t)cell.offset + (uint64_t)distance)};
}

// With path halving.
static Cell resolved(Cell cell) {
  for (Cell *up; (up = &cell.node->parent)->node; cell = shifted(*up, cell.offset))
    if (up->node->parent.node)
      *up = shifted(up->node->parent, up->offset);
  int64_t period = (int64_t)cell.node->period;
  return (Cell){cell.node, period ? (cell.offset % period + period) % period : cell.offset};
}

static void add_pair(PointsTo *analysis, Cell first, Cell second) {
  PUSH(analysis->arena, &analysis->pairs, first);
  PUSH(analysis->arena, &analysis->pairs, second);
}

// Gives a byte its target unless it has one, and returns the one that it then has.
static Cell link_byte(PointsTo *analysis, Cell byte, Cell target) {
  byte = resolved(byte);
  Node *node = byte.node;
  MapValue *place = map_place(analysis->arena, &node->places, (uint64_t)byte.offset << 1 | 1);
  if (!place->number) {
    target = target.node ? target : new_cell(analysis);
    PUSH(analysis->arena, &node->fields, (Field){byte.offset, target});
    place->number = node->fields.count;
  } else if (target.node) {
    add_pair(analysis, node->fields.items[place->number - 1].target, target);
  }
  return node->fields.items[place->number - 1].target;
}

static void move_fields(PointsTo *analysis, Node *from, Cell to) {
  Fields fields = from->fields;
  from->fields = (Fields){0};
  from->places = (Map){0};
  FOR_EACH (field, &fields)
    link_byte(analysis, shifted(to, field->offset), field->target);
}

// Each change at least halves the period, so a node has few.
static void add_period(PointsTo *analysis, Cell cell, uint64_t step) {
  Node *node = resolved(cell).node;
  uint64_t period = node->period;
  for (step = step >> 63 ? -step : step, step = step >> 62 ? 1 : step; step;) {
    uint64_t rest = period % step;
    period = step;
    step = rest;
  }
  if (period == node->period)
    return;
  node->period = period;
  move_fields(analysis, node, (Cell){node});
}

static void settle(PointsTo *analysis) {
  while (analysis->pairs.count) {
    Cell first = resolved(POP(&analysis->pairs)), second = resolved(POP(&analysis->pairs));
    bool keeps_first = first.node->fields.count >= second.node->fields.count;
    Cell kept = keeps_first ? first : second, joined = keeps_first ? second : first;
    Cell start = shifted(kept, (int64_t)-(uint64_t)joined.offset);
    if (kept.node == joined.node) {
      add_period(analysis, kept, (uint64_t)start.offset);
      continue;
    }
    joined.node->parent = start;
    kept.node->has_leaked |= joined.node->has_leaked;
    add_period(analysis, kept, joined.node->period);
    move_fields(analysis, joined.node, start);
  }
}

static void merge(PointsTo *analysis, Cell first, Cell second) {
  if (first.node && second.node)
    add_pair(analysis, first, second);
  settle(analysis);
}

static void leak(Cell cell) {
  if (cell.node)
    resolved(cell).node->has_leaked = true;
}

// ---- Values ------------------------------------------------------------------------------------

static bool may_hold_address(const Ir *ir, Type type) {
  return is_aggregate(type) ||
         (!is_float(lane_type(type)) &&
          lane_bits(ir, type) * lane_count(type) >= lane_bits(ir, ir->size_type));
}

static Cell cell_under(PointsTo *analysis, const void *key) {
  MapValue *known = map_place(analysis->arena, &analysis->nodes, KEY(key));
  if (!known->pointer)
    known->pointer = new_cell(analysis).node;
  return (Cell){known->pointer};
}

static Cell cell_of(PointsTo *analysis, Value value) {
  bool is_compound = is_constant_value(value) && !LLVMIsAGlobalValue(value);
  if (is_compound && operand_count(value) && !map_get(&analysis->nodes, KEY(value)).pointer) {
    PUSH(analysis->arena, &analysis->constants, value);
    cell_under(analysis, value);
  }
  if (!may_hold_address(analysis->ir, type_of(value)) || (is_compound && !operand_count(value)))
    return (Cell){0};
  return cell_under(analysis, value);
}

static void merge_values(PointsTo *analysis, Cell cell, Value value) {
  merge(analysis, cell, cell_of(analysis, value));
}

// A function's node has its result in the first byte, and each parameter in one that follows.
static Cell signature_slot(PointsTo *analysis, Cell function, int64_t index) {
  return link_byte(analysis, shifted(function, index), (Cell){0});
}

static uint64_t stored_size(PointsTo *analysis, Type type) {
  illegalities_of(analysis->legalizer, type);
  return LLVMTypeIsSized(type) ? LLVMStoreSizeOfType(analysis->ir->layout, type) : 0;
}

static uint64_t distinct_bytes(PointsTo *analysis, Cell memory, uint64_t size) {
  if (size > MOST_BYTES)
    add_period(analysis, memory, 1);
  return size > MOST_BYTES ? 1 : size;
}

static void relate_access(PointsTo *analysis, Cell memory, Value value) {
  Cell held = cell_of(analysis, value);
  if (!memory.node)
    leak(held);
  if (!memory.node || (!held.node && is_constant_value(value)))
    return;
  uint64_t size = distinct_bytes(analysis, memory, stored_size(analysis, type_of(value)));
  for (uint64_t i = 0; i < size; i++) {
    Cell target = link_byte(analysis, shifted(memory, (int64_t)i), held);
    if (!held.node)
      leak(target);
  }
  settle(analysis);
}

static void relate_copy(PointsTo *analysis, Value to, Value from, uint64_t size) {
  Cell target = cell_of(analysis, to), source = cell_of(analysis, from);
  if (size > MOST_BYTES)
    merge(analysis, target, source);
  for (int64_t i = 0; target.node && source.node && size <= MOST_BYTES && i < (int64_t)size; i++)
    link_byte(analysis, shifted(target, i), link_byte(analysis, shifted(source, i), (Cell){0}));
  settle(analysis);
}

// That is how the optimizer moves a few bytes of any type.
static bool is_copy(Value load) {
  LLVMUseRef use = LLVMIsALoadInst(load) ? LLVMGetFirstUse(load) : NULL;
  return use && !LLVMGetNextUse(use) && LLVMIsAStoreInst(LLVMGetUser(use)) &&
         operand(LLVMGetUser(use), 0) == load;
}

static void relate_address(PointsTo *analysis, Value address) {
  Ir *ir = analysis->ir;
  Cell base = cell_of(analysis, operand(address, 0));
  Type type = LLVMGetGEPSourceElementType(address);
  illegalities_of(analysis->legalizer, type);
  for (unsigned i = 1; i < operand_count(address); i++) {
    Value index = operand(address, i);
    bool is_known = as_constant_int(index) && lane_bits(ir, type_of(index)) <= 64;
    if (!base.node) { // an integer, by way of null
      base = cell_of(analysis, index);
    } else if (i > 1 && is_struct(type)) {
      uint64_t field = LLVMConstIntGetZExtValue(build_lane(ir, index, 0));
      base = shifted(base, (int64_t)member_offset(ir, type, field));
      type = member_type(type, field);
    } else {
      type = i > 1 ? member_type(type, 0) : type;
      uint64_t step = allocated_size(ir, type);
      if (is_known)
        base = shifted(base, (int64_t)(step * (uint64_t)LLVMConstIntGetSExtValue(index)));
      else
        add_period(analysis, base, step);
    }
  }
  merge_values(analysis, base, address);
}

// A builtin may give what it is given, as a shuffle does, or move it through memory.
static void relate_builtin(PointsTo *analysis, Value call, const Callee *callee) {
  uint64_t size = UINT64_MAX;
  if (LLVMIsAMemIntrinsic(call) && !LLVMIsAMemSetInst(call)) {
    constant_number(operand(call, 2), &size);
    relate_copy(analysis, operand(call, 0), operand(call, 1), size);
    return;
  }
  if (callee->intrinsic.length && type_of(call) == analysis->ir->void_type &&
      !slice_contains(callee->intrinsic, "store") && !slice_contains(callee->intrinsic, "scatter"))
    return;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    Value argument = operand(call, i);
    if (i == 0 && type_of(argument) == type_of(call)) {
      merge_values(analysis, cell_of(analysis, call), argument);
      if (cell_of(analysis, call).node && !slice_contains(callee->intrinsic, "."))
        add_period(analysis, cell_of(analysis, call), 1);
    } else if (!is_constant_value(argument) || cell_of(analysis, argument).node) {
      leak(cell_of(analysis, argument));
      leak(cell_of(analysis, call));
    }
  }
}

static void relate_call(PointsTo *analysis, Value call) {
  Value function = called_function(call);
  const Callee *callee = function ? classify(analysis->legalizer->callees, function) : NULL;
  if (callee && callee->kind != CALLEE_FUNCTION) {
    relate_builtin(analysis, call, callee);
    return;
  }
  Cell target = cell_of(analysis, LLVMGetCalledValue(call));
  for (unsigned i = 0; target.node && i <= LLVMGetNumArgOperands(call); i++) {
    Cell passed = cell_of(analysis, i ? operand(call, i - 1) : call);
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
      leak(passed);
    else if (function && LLVMIsDeclaration(function))
      merge(analysis, passed, analysis->foreign);
    else if (function && i && i <= LLVMCountParams(function))
      merge_values(analysis, passed, LLVMGetParam(function, i - 1));
    else if (function && !i)
      merge(analysis, passed, cell_under(analysis, LLVMGetEntryBasicBlock(function)));
    else if (!function)
      merge(analysis, passed, signature_slot(analysis, target, i));
  }
}

static void relate_operation(PointsTo *analysis, Value value, LLVMOpcode opcode) {
  Cell own = cell_of(analysis, value);
  for (unsigned i = opcode == LLVMSelect; i < operand_count(value); i++) {
    Cell given = cell_of(analysis, operand(value, i));
    if (own.node && given.node)
      merge(analysis, own, given);
    else if (type_of(value) != analysis->ir->void_type)
      leak(given.node || is_constant_value(operand(value, i)) ? given : own);
  }
  if (own.node && opcode >= LLVMAdd && opcode <= LLVMXor)
    add_period(analysis, own, 1);
  settle(analysis);
}

// The distance within an object is no address, but that from one to another can become either.
static void relate_distance(PointsTo *analysis, Value distance) {
  Cell to = cell_of(analysis, operand(distance, 0)), from = cell_of(analysis, operand(distance, 1));
  if (to.node && from.node && resolved(to).node != resolved(from).node)
    relate_operation(analysis, distance, LLVMSub);
}

// An instruction or a constant.
static void relate(PointsTo *analysis, Value value) {
  LLVMOpcode opcode = opcode_of(value);
  switch (opcode) {
  case LLVMLoad:
    if (!is_copy(value))
      relate_access(analysis, cell_of(analysis, operand(value, 0)), value);
    break;
  case LLVMStore:
    if (is_copy(operand(value, 0)))
      relate_copy(analysis, operand(value, 1), operand(operand(value, 0), 0),
                  stored_size(analysis, operand_type(value, 0)));
    else
      relate_access(analysis, cell_of(analysis, operand(value, 1)), operand(value, 0));
    break;
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg: {
    Cell memory = cell_of(analysis, operand(value, 0));
    relate_access(analysis, memory, operand(value, operand_count(value) - 1));
    relate_access(analysis, memory, value);
    break;
  }
  case LLVMCall:
    relate_call(analysis, value);
    break;
  case LLVMRet:
    if (operand_count(value))
      merge_values(analysis, cell_under(analysis, LLVMGetEntryBasicBlock(function_around(value))),
                   operand(value, 0));
    break;
  case LLVMGetElementPtr:
    relate_address(analysis, value);
    break;
  case LLVMAlloca:
  case LLVMICmp:
    break;
  case LLVMSub:
    if (!is_constant_value(value) && opcode_of(operand(value, 1)) == LLVMPtrToInt) {
      cell_of(analysis, operand(value, 0));
      cell_of(analysis, operand(value, 1));
      PUSH(analysis->arena, &analysis->distances, value);
    } else {
      relate_operation(analysis, value, opcode);
    }
    break;
  default:
    relate_operation(analysis, value, opcode);
  }
}

// ---- The module --------------------------------------------------------------------------------

// A part that occurs again makes its distance a period, so that none is gone through twice.
static void relate_initializer(PointsTo *analysis, Map *seen, Cell memory, Value constant) {
  Type type = type_of(constant);
  if (!is_aggregate(type)) {
    relate_access(analysis, memory, constant);
    return;
  }
  if (!operand_count(constant))
    return;
  Cell *earlier = map_get(seen, KEY(constant)).pointer;
  if (earlier && stored_size(analysis, type) > MOST_BYTES) {
    merge(analysis, *earlier, memory);
    return;
  }
  map_put(analysis->arena, seen, KEY(constant),
          arena_copy(analysis->arena, &memory, sizeof memory));
  for (unsigned i = 0; i < operand_count(constant); i++)
    relate_initializer(analysis, seen,
                       shifted(memory, (int64_t)member_offset(analysis->ir, type, i)),
                       operand(constant, i));
}

static void relate_signature(PointsTo *analysis, Value function, Cell address) {
  if (LLVMIsDeclaration(function)) {
    for (unsigned i = 0; i <= LLVMCountParams(function); i++)
      merge(analysis, signature_slot(analysis, address, i), analysis->foreign);
    return;
  }
  Cell result = cell_under(analysis, LLVMGetEntryBasicBlock(function));
  merge(analysis, signature_slot(analysis, address, 0), result);
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    merge_values(analysis, signature_slot(analysis, address, i + 1), LLVMGetParam(function, i));
}

// The host, or another module, may pass on what a function was given or has returned.
static void relate_function(PointsTo *analysis, Value function) {
  Ir *ir = analysis->ir;
  if (is_address_taken(function))
    relate_signature(analysis, function, cell_of(analysis, function));
  if (!LLVMIsDeclaration(function) && (is_kernel(function) || is_exported(function))) {
    Cell outside = new_cell(analysis);
    relate_signature(analysis, function, outside);
    leak(outside);
  }
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block) {
      ir_locate(ir, instruction);
      relate(analysis, instruction);
    }
}

static void spread_leaks(PointsTo *analysis) {
  VECTOR(Node *) pending = {0};
  FOR_EACH (node, &analysis->all)
    if ((*node)->has_leaked && !(*node)->parent.node)
      PUSH(analysis->arena, &pending, *node);
  while (pending.count) {
    const Node *node = POP(&pending);
    FOR_EACH (field, &node->fields) {
      Node *target = resolved(field->target).node;
      if (!target->has_leaked)
        PUSH(analysis->arena, &pending, target);
      target->has_leaked = true;
    }
  }
}

PointsTo *analyze_pointers(Legalizer *legalizer, Values boundary) {
  Ir *ir = legalizer->ir;
  PointsTo *analysis = NEW(ir->scratch, PointsTo);
  *analysis = (PointsTo){legalizer, ir, ir->scratch};
  Cell foreign = analysis->foreign = new_cell(analysis);
  *foreign.node = (Node){.period = 1, .has_leaked = true};
  link_byte(analysis, foreign, foreign);
  FOR_EACH (symbol, &boundary) {
    if (LLVMIsAFunction(*symbol))
      relate_signature(analysis, *symbol, foreign);
    else
      merge_values(analysis, foreign, *symbol);
  }
  FOR_EACH_GLOBAL (global, ir->module) {
    if (!LLVMGetInitializer(global))
      leak(cell_of(analysis, global));
    if (!LLVMGetInitializer(global) || slice_starts_with(name_of(global), "llvm."))
      continue;
    illegalities_of(legalizer, LLVMGlobalGetValueType(ir->at = global));
    relate_initializer(analysis, &(Map){0}, cell_of(analysis, global), LLVMGetInitializer(global));
    if (is_visible_to_host(global))
      leak(cell_of(analysis, global));
  }
  FOR_EACH_FUNCTION (function, ir->module)
    relate_function(analysis, function);
  ir->function = ir->at = NULL;
  while (analysis->constants.count)
    relate(analysis, POP(&analysis->constants));
  FOR_EACH (distance, &analysis->distances)
    relate_distance(analysis, *distance);
  spread_leaks(analysis);
  return analysis;
}

const void *class_of_pointer(PointsTo *analysis, Value pointer) {
  return resolved(cell_under(analysis, pointer)).node;
}

bool has_leaked(PointsTo *analysis, Value pointer) {
  return resolved(cell_under(analysis, pointer)).node->has_leaked;
}

bool is_foreign(PointsTo *analysis, Value pointer) {
  return class_of_pointer(analysis, pointer) == resolved(analysis->foreign).node;
}
