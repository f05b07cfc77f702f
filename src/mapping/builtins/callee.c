#include "mapping/builtins/callee.h"

#include "mapping/builtins/handles.h"

const SpirvEntry *builtin_variable_named(Slice name) {
  if (!slice_take(&name, "__spirv_BuiltIn"))
    return NULL;
  return spirv_find_name(&spirv_kinds[KIND_BuiltIn].enumerants, slice_take_until(&name, '.'));
}

// It is what OpenCL C's function gives, for each of three dimensions if that takes one. Vulkan's
// specification agrees, but has 32 bits for a size_t.
Type builtin_variable_type(const Callees *callees, SpvBuiltIn builtin) {
  const Ir *ir = callees->ir;
  for (const Builtin *row = builtins; operation_set(row->operation) == OPERATION_VARIABLE; row++) {
    if (operation_number(row->operation) != builtin)
      continue;
    Type lane =
        row->signature[0] == 'z' && !callees->target->has_descriptors ? ir->size_type : ir->i32;
    return vector_or_scalar(lane, row->signature[0] == 'U'      ? 4
                                  : strchr(row->signature, ' ') ? 3
                                                                : 1);
  }
  return NULL;
}

static bool names_its_result(Operation operation) {
  static const OperationRange ranges[] = {
      {OP(ImageSampleExplicitLod), OP(ImageSampleExplicitLod)},
      {OP(ImageRead), OP(ImageRead)},
      {OP(ImageQuerySizeLod), OP(ImageQuerySize)},
      {OP(SDot), OP(SUDotAccSat)},
      {OP(ReadClockKHR), OP(ReadClockKHR)},
      {OP(SubgroupBlockReadINTEL), OP(SubgroupBlockReadINTEL)},
      {OP(SubgroupImageBlockReadINTEL), OP(SubgroupImageBlockReadINTEL)},
      {OP(SubgroupImageMediaBlockReadINTEL), OP(SubgroupImageMediaBlockReadINTEL)},
      {OP(ClampConvertFToFINTEL), OP(ClampStochasticRoundFToSINTEL)},
      {OP(ClampConvertFToSINTEL), OP(ClampConvertFToSINTEL)},
      {STD(Vloadn), STD(Vloadn)},
      {STD(Vload_half), STD(Vload_halfn)},
      {STD(Vloada_halfn), STD(Vloada_halfn)},
  };
  return is_conversion(operation) || find_range(operation, ranges, COUNT_OF(ranges));
}

const char *operation_name(const Ir *ir, Operation operation, Type result, const NameParts *parts) {
  static const char *const spaces[] = {
      [SPACE_PRIVATE] = "Private", [SPACE_GLOBAL] = "Global", [SPACE_LOCAL] = "Local"};
  Text name = {0};
  TEXT_ADD(ir->scratch, &name, "__spirv_", operation_sets[operation >> 16].prefix,
           operation_entry(operation)->name);
  if (result && names_its_result(operation)) {
    bool is_unsigned = operation == OP(ConvertFToU) || operation == OP(UConvert) ||
                       operation == OP(SatConvertSToU);
    TEXT_ADD(ir->scratch, &name, "_R",
             type_name(ir->scratch, source_type_of(ir, result, !is_unsigned)));
  }
  if (operation == OP(GenericCastToPtrExplicit) && result && is_pointer(result)) {
    unsigned space = LLVMGetPointerAddressSpace(result);
    if (space < COUNT_OF(spaces) && spaces[space])
      TEXT_ADD(ir->scratch, &name, "_To", spaces[space]);
  }
  if (is_conversion(operation))
    TEXT_ADD(ir->scratch, &name, parts->saturates ? "_sat" : "",
             parts->is_rounded ? rounding_suffixes[parts->rounding] : "");
  return name.items;
}

// The suffixes that matter are "_sat" and a rounding mode; the call's type tells the rest.
static void read_suffixes(Slice suffixes, NameParts *parts) {
  for (; suffixes.length; suffixes = slice_from(suffixes, suffixes.length > 0)) {
    parts->saturates |= slice_take(&suffixes, "_sat");
    take_rounding_suffix(&suffixes, parts);
  }
}

// OpenCL.std's names hold underscores themselves, so the longest that fits is meant.
static const SpirvEntry *take_instruction_name(const SpirvTable *table, Slice *name) {
  for (size_t length = name->length; length; length--) {
    if (length < name->length && name->start[length] != '_' && name->start[length] != '.')
      continue;
    const SpirvEntry *entry = spirv_find_name(table, (Slice){name->start, length});
    if (entry) {
      *name = slice_from(*name, length);
      return entry;
    }
  }
  return NULL;
}

// Of a template, or else as a suffix such as "_Ruint4".
static bool names_unsigned_texels(Operation operation, const Demangled *name, Slice suffixes) {
  enum { TEXEL = 2 };
  if (operation == OP(ImageWrite))
    return name->parameters.count > TEXEL && is_unsigned_base(name->parameters.items[TEXEL].base);
  return (operation == OP(ImageRead) || operation == OP(ImageSampleExplicitLod)) &&
         (is_unsigned_base(name->result.base) || slice_starts_with(suffixes, "_Ru"));
}

static void classify_spirv_name(Callee *callee, const Demangled *demangled) {
  Slice name = demangled->name;
  const SpirvEntry *entry = builtin_variable_named(name);
  uint32_t set = OPERATION_VARIABLE;
  if (!entry) {
    slice_take(&name, "__spirv_");
    set = slice_take(&name, "ocl_")    ? OPERATION_OPENCL
          : slice_take(&name, "glsl_") ? OPERATION_GLSL
                                       : OPERATION_CORE;
    entry = take_instruction_name(operation_sets[set >> 16].entries, &name);
  }
  if (!entry)
    return;
  callee->kind = CALLEE_OPERATION;
  callee->operation = set | entry->value;
  callee->has_unsigned_texels = names_unsigned_texels(callee->operation, demangled, name);
  if (is_conversion(callee->operation))
    read_suffixes(name, &callee->parts);
}

static bool slot_allows(const Ir *ir, Slot slot, Type type, const SourceType *source) {
  if (is_handle_letter(slot.letter) && !slot.is_pointer)
    return source ? source->base == BASE_NAMED && !source->is_pointer
                  : is_handle(type) || is_pointer(type);
  if (slot.is_pointer != is_pointer(type) || is_handle(type))
    return false;
  if (slot.is_pointer)
    return !source || letter_allows(slot.letter, *source);
  // The type is surer than the name, whose back references old producers count differently.
  bool is_signed = slot.letter == 's' || slot.letter == 'S';
  if (source && (is_signed_base(source->base) || is_unsigned_base(source->base)))
    is_signed = is_signed_base(source->base);
  return letter_allows(slot.letter, source_type_of(ir, type, is_signed));
}

static bool row_allows(const Ir *ir, const Builtin *row, const NameParts *parts, Types types,
                       const Demangled *name) {
  Signature signature = read_signature(row);
  if (types.count > signature.count && !signature.is_variadic)
    return false;
  for (size_t i = 0; i < signature.count; i++) {
    const SourceType *source = i < name->parameters.count ? &name->parameters.items[i] : NULL;
    if (i < types.count ? !slot_allows(ir, signature.parameters[i], types.items[i], source)
                        : !signature.parameters[i].is_optional)
      return false;
  }
  if (!is_conversion(row->operation))
    return true;
  return letter_allows(signature.result.letter, parts->type) &&
         (parts->saturates || row->operation <= OP(FConvert));
}

static bool needs_steps(const Builtin *row, Type function_type, Types types) {
  Type result = LLVMGetReturnType(function_type);
  if (row->family != FAMILY_REGULAR || row->result != RESULT_SAME ||
      (is_conversion(row->operation) && result == types.items[0]))
    return true;
  for (size_t i = 0; i < MOST_STEPS && row->steps[i].kind != STEP_END; i++) {
    Step step = row->steps[i];
    bool is_plain = step.kind == STEP_ARGUMENT ||
                    (step.kind == STEP_SPLAT && is_vector(types.items[i]) == is_vector(result));
    if (!is_plain || step.argument != i)
      return true;
  }
  return false;
}

// Unmangled names say nothing of their types, so the row has to.
static void take_types_from_row(const Ir *ir, Callee *callee) {
  Signature signature = read_signature(callee->row);
  for (size_t i = 0; i < MIN(signature.count, callee->parameter_count); i++) {
    Slot slot = signature.parameters[i];
    Type *type = slot.is_pointer ? &callee->pointees[i] : &callee->handles[i];
    if (!*type || slot.letter == 'P')
      *type = letter_handle_type(ir, slot.letter);
  }
}

static void classify_opencl_name(const Ir *ir, Callee *callee, Value function,
                                 const Demangled *name) {
  Type function_type = LLVMGlobalGetValueType(function);
  Types types = parameter_types(ir->scratch, function_type);
  enum { PLAIN_START = 2 }; // no row has a mark among so many characters
  for (const Builtin *row = builtins;
       name->name.length >= PLAIN_START && row < builtins + builtin_count; row++) {
    NameParts parts;
    if (memcmp(row->name, name->name.start, PLAIN_START) != 0 ||
        !name_matches(row->name, name->name, &parts) ||
        (row_is_mangled(row) && !name->is_mangled) || !row_allows(ir, row, &parts, types, name))
      continue;
    callee->kind = needs_steps(row, function_type, types) ? CALLEE_OPENCL : CALLEE_OPERATION;
    callee->operation = row->operation;
    callee->row = row;
    if (is_conversion(row->operation) && row->operation != OP(FConvert) &&
        is_integer(lane_type(types.items[0])) && !is_float_base(parts.type.base))
      parts.is_rounded = false;
    callee->parts = parts;
    take_types_from_row(ir, callee);
    return;
  }
}

static void take_types_from_name(const Ir *ir, Callee *callee, Value function,
                                 const Demangled *name) {
  callee->parameter_count = LLVMCountParams(function);
  callee->pointees = NEW_ARRAY(ir->arena, Type, callee->parameter_count);
  callee->handles = NEW_ARRAY(ir->arena, Type, callee->parameter_count);
  // A struct that is returned through a pointer isn't in the name.
  size_t first = function_attribute(ir, function, 1, ATTRIBUTE_STRUCT_RETURN) != NULL;
  for (size_t i = 0; i < name->parameters.count && first + i < callee->parameter_count; i++) {
    SourceType source = name->parameters.items[i];
    if (source.is_pointer)
      callee->pointees[first + i] = source.base == BASE_BOOL ? NULL : llvm_type_of(ir, source);
    else if (source.base == BASE_NAMED)
      callee->handles[first + i] = llvm_type_of(ir, source);
  }
}

static bool has_intrinsic(const Target *target, const DirectIntrinsic *direct) {
  static const char not_for_glsl[] = "sadd.sat uadd.sat ssub.sat usub.sat fshl memcpy "
                                     "lifetime.start lifetime.end stacksave stackrestore";
  if (target->math == MATH_GLSL && slice_index_in(slice_of(direct->name), not_for_glsl) >= 0)
    return false;
  return direct->extension == EXTENSION_COUNT || target_allows(target, direct->extension) ||
         (target->math == MATH_GLSL && direct->operation == OP(BitReverse));
}

static void classify_intrinsic(const Target *target, Callee *callee, bool is_known) {
  const DirectIntrinsic *direct = is_known ? find_direct_intrinsic(callee->intrinsic) : NULL;
  callee->kind = CALLEE_INTRINSIC;
  if (direct && has_intrinsic(target, direct)) {
    callee->kind = CALLEE_OPERATION;
    bool is_fused = direct->operation == STD(Fma) && target->math != MATH_GLSL &&
                    target_prefers(target, EXTENSION_KHR_fma);
    callee->operation = is_fused ? OP(FmaKHR) : direct->operation;
    callee->used_arguments = direct->arguments;
  }
}

static void classify_new(const Callees *callees, Callee *callee, Value function) {
  const Ir *ir = callees->ir;
  Slice symbol = name_of(function);
  if (slice_starts_with(symbol, "llvm.")) {
    callee->intrinsic = LLVMGetIntrinsicID(function) ? intrinsic_name(function)
                                                     : slice_from(symbol, strlen("llvm."));
    classify_intrinsic(callees->target, callee, LLVMGetIntrinsicID(function));
    return;
  }
  Demangled name = demangle(ir->scratch, symbol);
  take_types_from_name(ir, callee, function, &name);
  if (!LLVMIsDeclaration(function) || has_local_linkage(function))
    return;
  callee->recoding = recoding_named(name.name);
  if (callee->recoding.from) {
    callee->kind = CALLEE_OPERATION;
    callee->operation = OP(FConvert);
  } else if (slice_starts_with(name.name, "__spirv_")) {
    classify_spirv_name(callee, &name);
  } else {
    classify_opencl_name(ir, callee, function, &name);
  }
}

const Callee *classify(Callees *callees, Value function) {
  Callee *callee = map_get(&callees->known, KEY(function)).pointer;
  if (!callee) {
    callee = NEW(callees->ir->arena, Callee);
    classify_new(callees, callee, function);
    map_put(callees->ir->arena, &callees->known, KEY(function), callee);
  }
  return callee;
}

const Callee *classify_call(Callees *callees, Value instruction) {
  static const Callee none;
  Value function = as_call(instruction) ? called_function(instruction) : NULL;
  return function ? classify(callees, function) : &none;
}

void delete_function(Callees *callees, Value function) {
  map_put(callees->ir->arena, &callees->known, KEY(function), NULL);
  LLVMDeleteFunction(function);
}
