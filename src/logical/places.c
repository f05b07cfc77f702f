#include "logical/places.h"

#include "logical/resources.h"
#include "mapping/builtins/images.h"
#include "llvm/flow.h"
#include "llvm/metadata.h"

#include <stdlib.h>

enum { ROOT_BITS = 12 }; // of the word that holds a root and a descriptor in memory

static void add_flow(Tracer *tracer, Origin *from, Origin *to) {
  PUSH(tracer->program->ir->arena, &from->successors, to);
  if (!to->some_root)
    to->some_root = from->some_root;
}

void finish_tracing(Tracer *tracer) {
  Ir *ir = tracer->program->ir;
  VECTOR(Origin *) pending = {0};
  FOR_EACH (source, &tracer->sources) {
    Root *root = (*source)->some_root;
    PUSH(ir->scratch, &pending, *source);
    while (pending.count) {
      Origin *origin = POP(&pending);
      if (origin->visitor == root->number)
        continue;
      origin->visitor = root->number;
      if (origin->is_accessed)
        PUSH(ir->arena, &origin->roots, root);
      FOR_EACH (next, &origin->successors)
        PUSH(ir->scratch, &pending, *next);
    }
  }
}

static Place nowhere(Ir *ir) {
  return (Place){NEW(ir->arena, Origin), constant_i32(ir, 0), constant_i32(ir, 0)};
}

static Place *kept_place(Ir *ir, Place place) {
  return arena_copy(ir->arena, &place, sizeof place);
}

static Place root_place(Tracer *tracer, const void *key, Root root) {
  Ir *ir = tracer->program->ir;
  MapValue *known = map_place(ir->arena, &tracer->roots, KEY(key));
  if (!known->pointer) {
    Place *place = known->pointer = kept_place(ir, nowhere(ir));
    PUSH(ir->arena, &tracer->sources, place->origin);
    root.number = (unsigned)tracer->sources.count;
    place->root = constant_i32(ir, root.number);
    place->origin->some_root = arena_copy(ir->arena, &root, sizeof root);
  }
  return *(Place *)known->pointer;
}

static Root member_root(Program *program, Value global) {
  Ir *ir = program->ir;
  const BufferMember *member = map_get(&program->interface.buffer_members, KEY(global)).pointer;
  const Shape *shape = member ? member->buffer->shape : NULL;
  if (shape && member->index < shape->count)
    return (Root){member->buffer, .start = shape->offsets[member->index],
                  .seen = shape_of(ir, LLVMGlobalGetValueType(global), false),
                  .actual = shape->members[member->index]};
  ir_refuse(ir, "'%.*s' is in no constant buffer that the shader lists and binds",
            SLICE_FORMAT(name_of(global)));
}

static const Place *place_of(Tracer *tracer, Value value);

static Place address_place(Tracer *tracer, Value address) {
  Ir *ir = tracer->program->ir;
  Place place = *place_of(tracer, operand(address, 0));
  Type type = LLVMGetGEPSourceElementType(address);
  for (unsigned i = 1; i < operand_count(address); i++) {
    if (i > 1 && is_struct(type)) {
      uint64_t field = LLVMConstIntGetZExtValue(operand(address, i));
      place.offset.constant += (int64_t)member_offset(ir, type, field);
      type = member_type(type, field);
    } else {
      type = i > 1 ? member_type(type, 0) : type;
      add_scaled(ir, &place.offset, operand(address, i), (int64_t)allocated_size(ir, type));
    }
  }
  return place;
}

// The index is of an array's element, an image's texel or a struct's member.
static Place element_place(Tracer *tracer, Value call) {
  Ir *ir = tracer->program->ir;
  Place place = *place_of(tracer, operand(call, 0));
  Type handle = operand_type(call, 0), content = handle_component(handle);
  if (!content)
    ir_reject(ir, "only buffers and images have elements");
  bool is_image = handle_opcode(handle) == SpvOpTypeImage;
  if (handle_opcode(handle) == SpvOpTypeSampledImage ||
      (is_image && image_coordinates(handle) + handle_number(handle, IMAGE_MULTISAMPLED) > 1))
    ir_refuse(ir, "one index can't name a texel of this image");
  if (is_image || is_kind(content, LLVMArrayTypeKind)) {
    add_scaled(ir, &place.offset, operand(call, 1),
               (int64_t)(is_image ? allocated_size(ir, content)
                                  : element_stride(ir, member_type(content, 0))));
  } else if (!is_zero(operand(call, 1))) {
    const Shape *shape = shape_of(ir, content, handle_number(handle, 0) == SpvStorageClassUniform);
    uint64_t member = constant_or(operand(call, 1), UINT64_MAX);
    if (!shape || !shape->offsets || member >= shape->count)
      ir_reject(ir, "the index names no member of the buffer");
    place.offset.constant += (int64_t)shape->offsets[member];
  }
  return place;
}

// Its atomics find the coordinate themselves.
static Place texel_place(Tracer *tracer, Value call) {
  FOR_EACH_USE (use, call) {
    Value user = LLVMGetUser(use);
    if (accessed_operand(user) < 0 || !is_atomic_access(user) ||
        LLVMGetOperandUse(user, (unsigned)accessed_operand(user)) != use)
      ir_refuse(tracer->program->ir, "the pointer to a texel can only be that of an atomic");
  }
  return *place_of(tracer, operand(call, 0));
}

// A counter goes with the resource that its buffer's handle was made for.
static Place handle_place(Tracer *tracer, Value call, bool is_counter) {
  enum { INDEX = 3 };
  const Place *buffer = is_counter ? place_of(tracer, operand(call, 0)) : NULL;
  const Storage *owner =
      buffer && buffer->origin->some_root ? buffer->origin->some_root->storage : NULL;
  if (buffer && !owner)
    return nowhere(tracer->program->ir);
  Storage *resource = resource_of(tracer->program, call, owner);
  resource->is_used = true;
  Place place = root_place(tracer, resource, (Root){resource});
  if (resource->binding.count != 1)
    place.descriptor = buffer ? buffer->descriptor : operand(call, INDEX);
  return place;
}

static Slice resource_operation(Tracer *tracer, Value call) {
  Slice name = classify_call(tracer->program->callees, call)->intrinsic;
  return slice_take(&name, "spv.resource.") ? name : (Slice){"", 0};
}

// ---- Merging -----------------------------------------------------------------------------------

static int64_t common_divisor(int64_t left, int64_t right) {
  while (right) {
    int64_t rest = left % right;
    left = right;
    right = rest;
  }
  return llabs(left);
}

// A merged offset is a constant plus a number of steps, as long as all its inputs allow, so that it
// can still be told which member of a struct it is in.
typedef struct {
  Value instruction;
  Place *place;
  int64_t base, step;
} Merge;

static unsigned first_input(Value merge) {
  return LLVMIsASelectInst(merge) != NULL;
}

// What comes round a loop isn't known yet, and may be anything.
static bool is_traced(const Tracer *tracer, Value value) {
  return !LLVMIsAInstruction(value) || map_get(&tracer->places, KEY(value)).pointer;
}

static void measure_steps(Tracer *tracer, Merge *merge) {
  Value instruction = merge->instruction;
  for (unsigned i = first_input(instruction), seen = 0; i < operand_count(instruction); i++) {
    if (!is_traced(tracer, operand(instruction, i))) {
      merge->base = 0;
      merge->step = !is_handle(type_of(instruction));
      return;
    }
    if (LLVMIsUndef(operand(instruction, i)))
      continue;
    const Offset *offset = &place_of(tracer, operand(instruction, i))->offset;
    merge->base = seen++ ? merge->base : offset->constant;
    merge->step = common_divisor(merge->step, offset->constant - merge->base);
    for (unsigned term = 0; term < offset->count; term++)
      merge->step = common_divisor(merge->step, offset->terms[term].scale);
  }
}

static Value build_steps_of(Ir *ir, const Merge *merge, Offset offset) {
  offset.constant = (offset.constant - merge->base) / merge->step;
  for (unsigned i = 0; i < offset.count; i++)
    offset.terms[i].scale /= merge->step;
  return build_offset_value(ir, &offset);
}

static void set_merged_offset(Merge *merge, Value steps) {
  merge->place->offset = (Offset){merge->base, {{steps, merge->step}}, steps != NULL};
}

static Place select_place(Tracer *tracer, Value select) {
  Ir *ir = tracer->program->ir;
  const Place *first = place_of(tracer, operand(select, 1)),
              *second = place_of(tracer, operand(select, 2));
  Value condition = operand(select, 0);
  Place place = nowhere(ir);
  place.root = build_select(ir, condition, first->root, second->root);
  place.descriptor = build_select(ir, condition, first->descriptor, second->descriptor);
  Merge merge = {select, &place};
  measure_steps(tracer, &merge);
  add_flow(tracer, first->origin, place.origin);
  add_flow(tracer, second->origin, place.origin);
  Value steps = NULL;
  if (merge.step) {
    Value if_true = build_steps_of(ir, &merge, first->offset);
    steps = build_select(ir, condition, if_true, build_steps_of(ir, &merge, second->offset));
  }
  set_merged_offset(&merge, steps);
  return place;
}

static Merge start_phi(Tracer *tracer, Value phi) {
  Ir *ir = tracer->program->ir;
  Merge merge = {phi, kept_place(ir, nowhere(ir))};
  measure_steps(tracer, &merge);
  // A counter needs to know its buffer before the phi is finished.
  for (unsigned i = 0; i < operand_count(phi); i++)
    if (is_traced(tracer, operand(phi, i)))
      add_flow(tracer, place_of(tracer, operand(phi, i))->origin, merge.place->origin);
  merge.place->root = LLVMBuildPhi(ir->builder, ir->i32, "");
  merge.place->descriptor = LLVMBuildPhi(ir->builder, ir->i32, "");
  set_merged_offset(&merge, merge.step ? LLVMBuildPhi(ir->builder, ir->i32, "") : NULL);
  map_put(ir->arena, &tracer->places, KEY(phi), merge.place);
  return merge;
}

static void finish_phi(Tracer *tracer, const Merge *merge) {
  Ir *ir = tracer->program->ir;
  Map steps = {0}; // a predecessor that is listed twice must give one value
  ir->at = merge->instruction;
  for (unsigned i = 0; i < operand_count(merge->instruction); i++) {
    Block from = LLVMGetIncomingBlock(merge->instruction, i);
    build_before(ir, LLVMGetBasicBlockTerminator(from));
    const Place *input = place_of(tracer, operand(merge->instruction, i));
    add_flow(tracer, input->origin, merge->place->origin);
    add_incoming(merge->place->root, input->root, from);
    add_incoming(merge->place->descriptor, input->descriptor, from);
    if (!merge->step)
      continue;
    MapValue *known = map_place(ir->scratch, &steps, KEY(from));
    if (!known->pointer)
      known->pointer = build_steps_of(ir, merge, input->offset);
    add_incoming(merge->place->offset.terms[0].value, known->pointer, from);
  }
}

// ---- Places as values --------------------------------------------------------------------------

static Origin *memory_origin(Tracer *tracer, Type type) {
  Ir *ir = tracer->program->ir;
  return map_record(ir->arena, &tracer->stored, KEY(is_pointer(type) ? ir->i64 : type),
                    sizeof(Origin));
}

static Value build_words(Tracer *tracer, const Place *place) {
  Ir *ir = tracer->program->ir;
  if (tracer->program->target->emulates_opencl) // a handle, which may have only 32 bits
    return place->root;
  if (tracer->sources.count >> ROOT_BITS)
    ir_refuse(ir,
              "a shader that keeps or compares pointers has a limit of %d variables and resources",
              (1 << ROOT_BITS) - 1);
  Value offset = build_offset_value(ir, &place->offset);
  Value words[] = {offset, build(ir, LLVMOr, place->root,
                                 build_with(ir, LLVMShl, place->descriptor, ROOT_BITS))};
  return build_vector(ir, LLVMVectorType(ir->i32, 2), words);
}

static void add_access(Tracer *tracer, Value instruction, Value pointer) {
  const Place *place = place_of(tracer, pointer);
  place->origin->is_accessed = true;
  PUSH(tracer->program->ir->arena, &tracer->accesses, (Access){instruction, place});
}

static Place loaded_place(Tracer *tracer, Value load) {
  Ir *ir = tracer->program->ir;
  const Storage *bound = bound_storage(&tracer->program->interface, operand(load, 0));
  if (bound && is_opaque(bound))
    return *place_of(tracer, operand(load, 0));
  Type type = vector_or_scalar(ir->i32, tracer->program->target->emulates_opencl ? 1 : 2);
  Value words = build_load(ir, type, operand(load, 0), alignment_of(load));
  add_access(tracer, words, operand(load, 0));
  LAST(&tracer->accesses).loads_place = true;
  LLVMSetVolatile(load, false);
  if (type == ir->i32)
    return (Place){memory_origin(tracer, type_of(load)), words, constant_i32(ir, 0)};
  Value high = build_lane(ir, words, 1);
  Value root = build_with(ir, LLVMAnd, high, (1 << ROOT_BITS) - 1);
  Value descriptor = build_with(ir, LLVMLShr, high, ROOT_BITS);
  return (Place){memory_origin(tracer, type_of(load)),
                 root,
                 descriptor,
                 {0, {{build_lane(ir, words, 0), 1}}, !is_handle(type_of(load))}};
}

// By the high words, or by the offsets if those are the same.
static Value compare_places(Tracer *tracer, Value comparison) {
  Ir *ir = tracer->program->ir;
  Value left = build_words(tracer, place_of(tracer, operand(comparison, 0)));
  Value right = build_words(tracer, place_of(tracer, operand(comparison, 1)));
  Value results = build_compare(ir, LLVMGetICmpPredicate(comparison), left, right);
  Value left_root = build_lane(ir, left, 1), right_root = build_lane(ir, right, 1);
  Value is_same = build_compare(ir, LLVMIntEQ, left_root, right_root);
  Value by_offset = build_lane(ir, results, 0), by_root = build_lane(ir, results, 1);
  return build_select(ir, is_same, by_offset, by_root);
}

// All 64 bits may be stored, and then loaded as a pointer.
static Value place_as_integer(Tracer *tracer, Value cast) {
  Ir *ir = tracer->program->ir;
  const Place *place = place_of(tracer, operand(cast, 0));
  if (type_of(cast) == ir->i64)
    add_flow(tracer, place->origin, memory_origin(tracer, operand_type(cast, 0)));
  Value words = build_words(tracer, place);
  return build_resize(
      ir, type_of(cast) == ir->i64 ? build_bitcast(ir, words, ir->i64) : build_lane(ir, words, 0),
      type_of(cast), false);
}

// A number leads to the exposed variable in whose range it lies, and otherwise to device memory.
static Place numbered_place(Tracer *tracer, Value cast) {
  Ir *ir = tracer->program->ir;
  Value number = operand(cast, 0), start = constant_like(number, 0);
  Place place = nowhere(ir);
  if (may_be_device_address(tracer->program->target, address_space(cast))) {
    Storage device = {STORAGE_DEVICE, .binding.count = 1, .is_untyped = true};
    Place memory = root_place(tracer, ir->function,
                              (Root){map_get(&tracer->roots, KEY(ir->function)).pointer
                                         ? NULL
                                         : arena_copy(ir->arena, &device, sizeof device)});
    add_flow(tracer, memory.origin, place.origin);
    place.root = memory.root;
    place.address = number;
  }
  FOR_EACH (exposed, &tracer->exposed) {
    if (!may_lead_to(exposed, address_space(cast)))
      continue;
    const Place *variable = place_of(tracer, exposed->variable);
    Value is_within = place.origin->some_root
                          ? build_compare(ir, LLVMIntULT,
                                          build(ir, LLVMSub, number, exposed->start), exposed->size)
                          : constant(ir->i1, true);
    place.root = build_select(ir, is_within, variable->root, place.root);
    start = build_select(ir, is_within, exposed->start, start);
    add_flow(tracer, variable->origin, place.origin);
  }
  if (!is_zero(start))
    add_scaled(ir, &place.offset,
               build_resize(ir, build(ir, LLVMSub, number, start), ir->i32, false), 1);
  return place;
}

// ---- The walk ----------------------------------------------------------------------------------

static Place new_place(Tracer *tracer, Value value) {
  Program *program = tracer->program;
  if (LLVMIsUndef(value) || is_zero(value))
    return nowhere(program->ir);
  if (bound_storage(&program->interface, value))
    return root_place(tracer, value, (Root){bound_storage(&program->interface, value)});
  if (LLVMIsAGlobalVariable(value) && address_space(value) == SPACE_UNIFORM)
    return root_place(tracer, value, member_root(program, value));
  if (LLVMIsAGlobalVariable(value) || as_alloca(value))
    return root_place(tracer, value, (Root){new_variable_storage(program, value)});
  LLVMOpcode opcode = opcode_of(value);
  Slice operation = resource_operation(tracer, value);
  if (slice_is(operation, "getpointer"))
    return element_place(tracer, value);
  if (slice_contains(operation, "handlefrom"))
    return handle_place(tracer, value, slice_starts_with(operation, "counter"));
  if (opcode == LLVMIntToPtr && program->target->emulates_opencl)
    return numbered_place(tracer, value);
  Operation instruction = classify_call(program->callees, value)->operation;
  if (instruction == OP(SampledImage) || instruction == OP(Image))
    return *place_of(tracer, operand(value, 0)); // users look for the sampler themselves
  if (instruction == OP(ImageTexelPointer))
    return texel_place(tracer, value);
  switch (opcode) {
  case LLVMGetElementPtr:
    return address_place(tracer, value);
  case LLVMAddrSpaceCast:
  case LLVMBitCast:
  case LLVMFreeze:
    return *place_of(tracer, operand(value, 0));
  case LLVMSelect:
    return select_place(tracer, value);
  case LLVMLoad:
    return loaded_place(tracer, value);
  default:
    ir_refuse(program->ir, "a shader's pointer must come from a variable or a resource, and this "
                           "one can't be traced to any");
  }
}

// An instruction's operands have their places by the time it is reached, so only constants recurse.
static const Place *place_of(Tracer *tracer, Value value) {
  Ir *ir = tracer->program->ir;
  Place *place = map_get(&tracer->places, KEY(value)).pointer;
  if (!place) {
    place = kept_place(ir, new_place(tracer, value));
    map_put(ir->arena, &tracer->places, KEY(value), place);
  }
  return place;
}

static bool has_place(Value value) {
  return is_pointer(type_of(value)) || is_handle(type_of(value));
}

static void trace_store(Tracer *tracer, Value store) {
  Value value = operand(store, 0);
  if (has_place(value)) {
    const Place *place = place_of(tracer, value);
    add_flow(tracer, place->origin, memory_origin(tracer, type_of(value)));
    LLVMSetOperand(store, 0, build_words(tracer, place));
  }
  add_access(tracer, store, operand(store, 1));
}

static void trace_image_operation(Tracer *tracer, Value call) {
  Value handle = operand(call, 0);
  add_access(tracer, call, handle);
  if (classify_call(tracer->program->callees, handle)->operation != OP(SampledImage))
    return;
  const Place *sampler = place_of(tracer, operand(handle, 1));
  sampler->origin->is_accessed = true;
  LAST(&tracer->accesses).sampler = sampler;
}

// Two arguments may be one buffer, so only the offsets count.
static Value build_difference(Tracer *tracer, Value call) {
  Ir *ir = tracer->program->ir;
  Value left = build_offset_value(ir, &place_of(tracer, operand(call, 0))->offset);
  Value right = build_offset_value(ir, &place_of(tracer, operand(call, 1))->offset);
  return build_resize(ir, build(ir, LLVMSub, left, right), type_of(call), true);
}

// An instruction that takes a pointer or a handle, and gives neither.
static void trace_user(Tracer *tracer, Value user, LLVMOpcode opcode) {
  Ir *ir = tracer->program->ir;
  Operation operation = classify_call(tracer->program->callees, user)->operation;
  if (opcode == LLVMStore)
    trace_store(tracer, user);
  else if (is_image_operation(tracer->program, user))
    trace_image_operation(tracer, user);
  else if (operation == OP(PtrDiff) && tracer->program->target->emulates_opencl)
    LLVMReplaceAllUsesWith(user, build_difference(tracer, user));
  else if (accessed_operand(user) >= 0 ||
           (operation == OP(ArrayLength) && tracer->program->target->emulates_opencl) ||
           slice_is(resource_operation(tracer, user), "getdimensions.x"))
    add_access(tracer, user, operand(user, 0));
  else if (opcode == LLVMICmp)
    LLVMReplaceAllUsesWith(user, compare_places(tracer, user));
  else if (opcode == LLVMPtrToInt || opcode == LLVMPtrToAddr)
    LLVMReplaceAllUsesWith(user, place_as_integer(tracer, user));
  else
    ir_refuse(ir, "Vulkan can't pass a pointer or a resource to this instruction");
}

static bool takes_place(Value instruction, LLVMOpcode opcode) {
  unsigned count =
      opcode == LLVMCall ? LLVMGetNumArgOperands(instruction) : operand_count(instruction);
  for (unsigned i = 0; i < count; i++)
    if (has_place(operand(instruction, i)))
      return true;
  return false;
}

void trace_places(Tracer *tracer, Value function) {
  Ir *ir = tracer->program->ir;
  VECTOR(Merge) phis = {0};
  Blocks blocks = reverse_postorder(ir, function);
  FOR_EACH (block, &blocks) {
    FOR_EACH_INSTRUCTION (instruction, *block) {
      LLVMOpcode opcode = instruction_opcode(instruction);
      bool gives_place = has_place(instruction);
      if (!gives_place && !takes_place(instruction, opcode))
        continue;
      build_before(ir, ir->at = instruction);
      if (!gives_place)
        trace_user(tracer, instruction, opcode);
      else if (opcode == LLVMPHI)
        PUSH(ir->scratch, &phis, start_phi(tracer, instruction));
      else
        place_of(tracer, instruction);
    }
  }
  FOR_EACH (phi, &phis)
    finish_phi(tracer, phi);
  ir->at = NULL;
}
