// Afterwards every vector has a length and a lane type that the target has, and no bitcast has a
// vector of booleans on either side. A vector of legal lanes is cut into chunks whose lengths are
// powers of two, the longest first; any other into single lanes.
#include "legalize/split.h"

typedef struct {
  unsigned index, first, length;
} Chunk;

static bool splits(Legalizer *legalizer, Type type) {
  return illegalities_of(legalizer, type) & ILLEGAL_VECTOR;
}

static unsigned power_of_two_below(unsigned number) {
  return 1U << (31 - __builtin_clz(number));
}

static bool has_single_lanes(Legalizer *legalizer, Type type) {
  return is_vector(type) &&
         (illegalities_of(legalizer, type) & ILLEGAL_INTEGER || is_pointer(lane_type(type)));
}

// The chunk that holds a lane; past the last lane, its index is the number of chunks.
static Chunk chunk_at(Legalizer *legalizer, Type type, unsigned lane) {
  unsigned lanes = lane_count(type);
  if (!splits(legalizer, type))
    return (Chunk){lane >= lanes, 0, lanes};
  unsigned longest =
      has_single_lanes(legalizer, type) ? 1 : power_of_two_below(legalizer->target->longest_vector);
  Chunk chunk = {lane / longest, lane / longest * longest, longest};
  while (chunk.first < lanes) {
    chunk.length = MIN(longest, power_of_two_below(lanes - chunk.first));
    if (lane < chunk.first + chunk.length)
      break;
    chunk = (Chunk){chunk.index + 1, chunk.first + chunk.length, 0};
  }
  return chunk;
}

#define FOR_EACH_CHUNK(chunk, legalizer, type)                                                     \
  for (Chunk chunk = chunk_at(legalizer, type, 0); (chunk).first < lane_count(type);               \
       (chunk) = next_chunk(legalizer, type, chunk))

static Chunk next_chunk(Legalizer *legalizer, Type type, Chunk chunk) {
  unsigned end = chunk.first + chunk.length;
  return end < lane_count(type) ? chunk_at(legalizer, type, end) : (Chunk){.first = end};
}

static Type chunk_type(Type type, Chunk chunk) {
  return vector_or_scalar(lane_type(type), chunk.length);
}

static Values parts_from_lanes(Legalizer *legalizer, Type type, const Value *lanes) {
  Values parts = {0};
  FOR_EACH_CHUNK (chunk, legalizer, type)
    PUSH(legalizer->ir->scratch, &parts,
         build_vector(legalizer->ir, chunk_type(type, chunk), lanes + chunk.first));
  return parts;
}

static Values split(Legalizer *legalizer, Value whole) {
  Values lanes = new_parts(legalizer->ir, lane_count(type_of(whole)));
  for (unsigned i = 0; i < lanes.count; i++)
    lanes.items[i] = build_lane(legalizer->ir, whole, i);
  return parts_from_lanes(legalizer, type_of(whole), lanes.items);
}

// A value with its parts at hand.
typedef struct {
  Type type;
  Values parts;
} Pieces;

static Pieces pieces_of(Splitter *splitter, Value value) {
  return (Pieces){type_of(value), parts_of(splitter, value)};
}

static Value lane_of(Legalizer *legalizer, Pieces vector, unsigned lane) {
  Chunk chunk = chunk_at(legalizer, vector.type, lane);
  return build_lane(legalizer->ir, vector.parts.items[chunk.index], lane - chunk.first);
}

static Value lanes_of(Legalizer *legalizer, Pieces vector, unsigned first, Type type) {
  Chunk chunk = chunk_at(legalizer, vector.type, first);
  if (chunk.first == first && type_of(vector.parts.items[chunk.index]) == type)
    return vector.parts.items[chunk.index];
  Values lanes = new_parts(legalizer->ir, lane_count(type));
  for (unsigned i = 0; i < lanes.count; i++)
    lanes.items[i] = lane_of(legalizer, vector, first + i);
  return build_vector(legalizer->ir, type, lanes.items);
}

static Value join(Legalizer *legalizer, Type type, Values parts) {
  return lanes_of(legalizer, (Pieces){type, parts}, 0, type);
}

// If any of the types has single lanes, the whole operation goes lane by lane.
static Values rewrite_lanewise(Splitter *splitter, Value instruction) {
  Legalizer *legalizer = splitter->legalizer;
  Ir *ir = splitter->ir;
  Type type = type_of(instruction), pattern = type;
  unsigned count = data_operand_count(instruction);
  Pieces *sources = NEW_ARRAY(ir->scratch, Pieces, count);
  for (unsigned i = 0; i < count; i++) {
    sources[i] = pieces_of(splitter, operand(instruction, i));
    if (has_single_lanes(legalizer, sources[i].type))
      pattern = sources[i].type;
  }
  Values results = {0}, operands = new_parts(ir, count);
  FOR_EACH_CHUNK (chunk, legalizer, pattern) {
    for (unsigned i = 0; i < count; i++)
      operands.items[i] = is_vector(sources[i].type) ? lanes_of(legalizer, sources[i], chunk.first,
                                                                chunk_type(sources[i].type, chunk))
                                                     : sources[i].parts.items[0];
    PUSH(ir->scratch, &results,
         build_like(ir, instruction, chunk_type(type, chunk), operands.items));
  }
  return pattern == type ? results : parts_from_lanes(legalizer, type, results.items);
}

// An index outside a chunk makes that chunk's candidate poison, and it isn't the one selected.
static Value is_in_chunk(Ir *ir, Value index, Chunk chunk, Value *within) {
  *within = build_with(ir, LLVMSub, build_resize(ir, index, ir->i32, false), chunk.first);
  return build_compare_with(ir, LLVMIntULT, *within, chunk.length);
}

static Value rewrite_extraction(Splitter *splitter, Value instruction) {
  Ir *ir = splitter->ir;
  Pieces vector = pieces_of(splitter, operand(instruction, 0));
  uint64_t known;
  if (constant_number(operand(instruction, 1), &known))
    return lane_of(splitter->legalizer, vector, (unsigned)MIN(known, lane_count(vector.type) - 1));
  Value result = NULL, within;
  FOR_EACH_CHUNK (chunk, splitter->legalizer, vector.type) {
    Value is_here = is_in_chunk(ir, operand(instruction, 1), chunk, &within);
    Value lane = vector.parts.items[chunk.index];
    if (chunk.length > 1)
      lane = LLVMBuildExtractElement(ir->builder, lane, within, "");
    result = result ? build_select(ir, is_here, lane, result) : lane;
  }
  return result;
}

static void insert_in_chunk(Ir *ir, Value instruction, Values parts, Chunk chunk) {
  Value within, is_here = is_in_chunk(ir, operand(instruction, 2), chunk, &within);
  Value *part = &parts.items[chunk.index], changed = operand(instruction, 1);
  if (chunk.length > 1)
    changed = LLVMBuildInsertElement(ir->builder, *part, changed, within, "");
  *part = build_select(ir, is_here, changed, *part);
}

// Taking over the parts of a vector that has no other use keeps a chain of insertions linear.
static Values rewrite_insertion(Splitter *splitter, Value instruction) {
  Ir *ir = splitter->ir;
  Type type = type_of(instruction);
  Value source = operand(instruction, 0);
  Values parts = parts_of(splitter, source);
  if (!is_constant_value(source) && LLVMGetNextUse(LLVMGetFirstUse(source))) {
    parts.items = arena_copy(ir->scratch, parts.items, parts.count * sizeof(Value));
    parts.capacity = parts.count;
  }
  uint64_t known;
  if (!constant_number(operand(instruction, 2), &known)) {
    FOR_EACH_CHUNK (chunk, splitter->legalizer, type)
      insert_in_chunk(ir, instruction, parts, chunk);
  } else if (known < lane_count(type)) {
    insert_in_chunk(ir, instruction, parts, chunk_at(splitter->legalizer, type, (unsigned)known));
  }
  return parts;
}

// One shuffle does if the lanes come from at most two chunks of one type; else NULL.
static Value shuffle_chunks(Legalizer *legalizer, Value shuffle, const Pieces *sources,
                            Chunk chunk) {
  unsigned lanes = lane_count(sources[0].type);
  Value inputs[2] = {NULL, NULL};
  int *mask = NEW_ARRAY(legalizer->ir->scratch, int, chunk.length);
  for (unsigned i = 0; i < chunk.length; i++) {
    mask[i] = LLVMGetMaskValue(shuffle, chunk.first + i);
    if (mask[i] < 0)
      continue;
    unsigned lane = (unsigned)mask[i] % lanes;
    Chunk from = chunk_at(legalizer, sources[0].type, lane);
    Value input = sources[(unsigned)mask[i] / lanes].parts.items[from.index];
    unsigned side = inputs[0] && inputs[0] != input;
    if (from.length == 1 || (inputs[side] && inputs[side] != input) ||
        (side && type_of(input) != type_of(inputs[0])))
      return NULL;
    inputs[side] = input;
    mask[i] = (int)(side * from.length + lane - from.first);
  }
  return inputs[0] ? build_shuffle(legalizer->ir, inputs[0], inputs[inputs[1] != NULL], mask,
                                   chunk.length)
                   : NULL;
}

static Values rewrite_shuffle(Splitter *splitter, Value shuffle) {
  Legalizer *legalizer = splitter->legalizer;
  Ir *ir = splitter->ir;
  Type type = type_of(shuffle);
  Pieces left = pieces_of(splitter, operand(shuffle, 0));
  const Pieces sources[] = {left, pieces_of(splitter, operand(shuffle, 1))};
  unsigned source_lanes = lane_count(sources[0].type);
  Values parts = {0};
  FOR_EACH_CHUNK (chunk, legalizer, type) {
    Value part = chunk.length > 1 ? shuffle_chunks(legalizer, shuffle, sources, chunk) : NULL;
    Values lanes = new_parts(ir, part ? 0 : chunk.length);
    for (unsigned i = 0; i < lanes.count; i++) {
      int from = LLVMGetMaskValue(shuffle, chunk.first + i);
      lanes.items[i] = from < 0 ? LLVMGetPoison(lane_type(type))
                                : lane_of(legalizer, sources[(unsigned)from / source_lanes],
                                          (unsigned)from % source_lanes);
    }
    PUSH(ir->scratch, &parts, part ? part : build_vector(ir, chunk_type(type, chunk), lanes.items));
  }
  return parts;
}

static Values rewrite_access(Splitter *splitter, Value access) {
  Ir *ir = splitter->ir;
  bool is_load = LLVMIsALoadInst(access);
  Type type = is_load ? type_of(access) : operand_type(access, 0);
  Values parts = is_load ? (Values){0} : parts_of(splitter, operand(access, 0));
  FOR_EACH_CHUNK (chunk, splitter->legalizer, type) {
    uint64_t offset = (uint64_t)chunk.first * lane_bits(ir, type) / 8;
    if (is_load)
      PUSH(ir->scratch, &parts, build_partial_load(ir, access, chunk_type(type, chunk), offset));
    else
      build_partial_store(ir, access, parts.items[chunk.index], offset);
  }
  return parts;
}

// ---- Bitcasts ----------------------------------------------------------------------------------

// A value as a row of integers of one width, lowest bits first: its lanes, or else its limbs.
typedef struct {
  Legalizer *legalizer;
  Pieces source;
  unsigned width;
  Value *made;
} BitRow;

static Value row_item(BitRow *row, unsigned index) {
  Legalizer *legalizer = row->legalizer;
  if (!row->made[index]) {
    Value item = lane_of(legalizer, row->source, is_vector(row->source.type) ? index : 0);
    item = build_bits(legalizer->ir, item);
    bool is_limb = row->width < lane_bits(legalizer->ir, row->source.type);
    row->made[index] = is_limb ? build_limb(legalizer, item, index) : item;
  }
  return row->made[index];
}

static Value take_bits(BitRow *row, unsigned from, unsigned count) {
  Legalizer *legalizer = row->legalizer;
  Ir *ir = legalizer->ir;
  Type type = integer_type(ir, count);
  unsigned widest = legalizer->target->widest_integer;
  if (count > widest) {
    Values limbs = new_parts(ir, limb_count(legalizer, count));
    for (unsigned i = 0; i < limbs.count; i++)
      limbs.items[i] = take_bits(row, from + i * widest, MIN(widest, count - i * widest));
    return build_from_limbs(legalizer, type, limbs.items, (unsigned)limbs.count);
  }
  Value bits = constant(type, 0);
  for (unsigned at = from; at < from + count; at += row->width - at % row->width) {
    Value item = build_with(ir, LLVMLShr, row_item(row, at / row->width), at % row->width);
    item = build_with(ir, LLVMShl, build_resize(ir, item, type, false), at - from);
    bits = build(ir, LLVMOr, bits, item);
  }
  return bits;
}

// One bitcast makes the chunk if its bits are a legal vector or scalar of the source; else NULL.
static Value reshape_directly(Legalizer *legalizer, Pieces source, Type type, unsigned from) {
  Ir *ir = legalizer->ir;
  unsigned width = lane_bits(ir, source.type), bits = lane_bits(ir, type) * lane_count(type);
  if (from % width || bits % width)
    return NULL;
  Type same_bits = vector_or_scalar(lane_type(source.type), bits / width);
  if (illegalities_of(legalizer, same_bits) || illegalities_of(legalizer, type))
    return NULL;
  return build_bitcast(ir, lanes_of(legalizer, source, from / width, same_bits), type);
}

static Values rewrite_bitcast(Splitter *splitter, Value cast) {
  Legalizer *legalizer = splitter->legalizer;
  Ir *ir = splitter->ir;
  Type type = type_of(cast);
  BitRow row = {legalizer, pieces_of(splitter, operand(cast, 0))};
  row.width = lane_bits(ir, row.source.type);
  if (!is_vector(row.source.type))
    row.width = MIN(row.width, legalizer->target->widest_integer);
  unsigned width = lane_bits(ir, type);
  row.made = NEW_ARRAY(ir->scratch, Value, width * lane_count(type) / row.width + 1);
  Values parts = {0};
  FOR_EACH_CHUNK (chunk, legalizer, type) {
    Value part =
        reshape_directly(legalizer, row.source, chunk_type(type, chunk), chunk.first * width);
    Values lanes = new_parts(ir, part ? 0 : chunk.length);
    for (unsigned i = 0; i < lanes.count; i++)
      lanes.items[i] =
          build_bitcast(ir, take_bits(&row, (chunk.first + i) * width, width), lane_type(type));
    PUSH(ir->scratch, &parts, part ? part : build_vector(ir, chunk_type(type, chunk), lanes.items));
  }
  return parts;
}

static bool is_illegal_bitcast(Legalizer *legalizer, Value cast) {
  Type to = type_of(cast), from = operand_type(cast, 0);
  return (is_vector(to) || is_vector(from)) &&
         (illegalities_of(legalizer, to) || illegalities_of(legalizer, from));
}

static bool rewrite(Splitter *splitter, Value instruction, Values *result) {
  LLVMOpcode opcode = instruction_opcode(instruction);
  if (opcode == LLVMBitCast ? !is_illegal_bitcast(splitter->legalizer, instruction)
                            : !involves_split_type(splitter, instruction))
    return false;
  switch (opcode) {
  case LLVMBitCast:
    *result = rewrite_bitcast(splitter, instruction);
    return true;
  case LLVMExtractElement:
    *result = one_part(splitter->ir, rewrite_extraction(splitter, instruction));
    return true;
  case LLVMInsertElement:
    *result = rewrite_insertion(splitter, instruction);
    return true;
  case LLVMShuffleVector:
    *result = rewrite_shuffle(splitter, instruction);
    return true;
  case LLVMLoad:
  case LLVMStore:
    *result = rewrite_access(splitter, instruction);
    return true;
  case LLVMExtractValue:
  case LLVMInsertValue:
  case LLVMRet:
    return false;
  default:
    if (opcode == LLVMCall && !intrinsic_name(called_function(instruction)).length)
      return false;
    *result = rewrite_lanewise(splitter, instruction);
    return true;
  }
}

void split_vectors(Legalizer *legalizer, Value function) {
  static const SplitRules rules = {splits, split, join, rewrite};
  Splitter splitter = start_splitting(legalizer, &rules);
  split_function(&splitter, function);
}
