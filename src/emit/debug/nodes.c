// One node as one instruction. Where validity rules out the true operand, the instruction gets the
// nearest valid one, and a note keeps the truth.
#include "emit/debug/writer.h"

typedef struct {
  DebugWriter *writer;
  DebugEntry *entry;
  DebugNode node;
  unsigned opcode;
} Draft;

static unsigned written_opcode(const DebugEntry *entry) {
  return entry->is_written ? entry->form->opcode : DEBUG(InfoNone);
}

Id exact_id(DebugWriter *writer, DebugRef node) {
  Id id = request_node(writer, node)->id;
  return id ? id : debug_none(writer);
}

static Id declaration_of(DebugWriter *writer, const DebugNode *type, unsigned variant) {
  Id name = debug_string(writer, type->links[DI_NAME]), tag = debug_number(writer, variant);
  Id source = debug_source(writer, type->links[DI_FILE]);
  Id line = debug_number(writer, type->numbers[DI_LINE]), column = debug_number(writer, 0);
  Id parent = request_node(writer, writer->unit)->id,
     linkage_name = debug_string(writer, type->links[DI_LINKAGE_NAME]);
  Id size = debug_integer(writer, 0, false);
  Id flags = debug_number(writer, DEBUG_ENUMERANT(FlagFwdDecl));
  const uint32_t operands[] = {name, tag, source, line, column, parent, linkage_name, size, flags};
  return intern_debug(writer, DEBUG(TypeComposite), operands, COUNT_OF(operands));
}

Id valid_type(DebugWriter *writer, DebugRef type) {
  DebugEntry *entry = request_node(writer, type);
  if (entry->as_type)
    return entry->as_type;
  if (!entry->form || entry->form->opcode != DEBUG(TypeComposite))
    return debug_none(writer);
  if (!entry->declaration) {
    DebugNode node = read_node(type);
    entry->declaration = declaration_of(writer, &node, entry->form->variant);
  }
  return entry->declaration;
}

// Returns `valid`, having noted the field if that isn't what it says.
static Id approximate(const Draft *draft, DebugField field, Id valid) {
  Id exact = request_node(draft->writer, draft->node.links[field])->id;
  if (exact && exact != valid)
    note_links(draft->writer, draft->entry->id, field, &exact, 1);
  return valid;
}

// spirv-val lets a typedef name only a basic type. Users of any other name what it stands for.
static Id typedef_base(const Draft *draft) {
  DebugWriter *writer = draft->writer;
  DebugRef base = draft->node.links[DI_TYPE];
  draft->entry->basic = request_node(writer, base)->basic;
  if (draft->entry->basic)
    return draft->entry->basic;
  draft->entry->as_type = valid_type(writer, base);
  if (!request_node(writer, base)->id)
    note_links(writer, draft->entry->id, DI_TYPE, NO_WORDS);
  Id name = debug_string(writer, NULL), size = debug_integer(writer, 0, false);
  Id none = debug_number(writer, 0);
  const uint32_t opaque[] = {name, size, none, none};
  return intern_debug(writer, DEBUG(TypeBasic), opaque, writer->set == DEBUG_SET_OPENCL ? 3 : 4);
}

static Id type_operand(const Draft *draft) {
  DebugWriter *writer = draft->writer;
  DebugRef type = draft->node.links[DI_TYPE];
  if (draft->opcode == DEBUG(Typedef))
    return typedef_base(draft);
  if (draft->node.kind == NODE_SUBPROGRAM && !request_node(writer, type)->is_written)
    return intern_debug(writer, DEBUG(TypeFunction),
                        WORDS(debug_number(writer, 0), writer->void_id));
  return valid_type(writer, type);
}

static Id scope_operand(const Draft *draft) {
  DebugWriter *writer = draft->writer;
  const DebugEntry *scope = request_node(writer, draft->node.links[DI_SCOPE]);
  unsigned opcode = written_opcode(scope);
  if (draft->opcode == DEBUG(TypeMember) || draft->opcode == DEBUG(TypeInheritance)) {
    if (scope->form && scope->form->opcode == DEBUG(TypeComposite))
      return valid_type(writer, scope->node);
    return draft->entry->owner ? draft->entry->owner
                               : declaration_of(writer, &(DebugNode){0}, DEBUG_ENUMERANT(Class));
  }
  bool is_scope = opcode == DEBUG(CompilationUnit) || opcode == DEBUG(Function) ||
                  opcode == DEBUG(LexicalBlock) || opcode == DEBUG(TypeComposite);
  return is_scope ? scope->id : request_node(writer, writer->unit)->id;
}

// An unsigned constant of less than 64 bits keeps its bits either way.
static Id constant_id(DebugWriter *writer, DebugRef link) {
  Value constant = short_integer(accessor_debug_constant(link));
  bool is_signed = constant && type_of(constant) != writer->ir->i1;
  return constant ? debug_integer(writer, extended_number(constant, is_signed), is_signed) : 0;
}

// A constant, an expression or a node that is written by now; 0 for anything else.
static Id link_id(DebugWriter *writer, DebugRef link) {
  if (accessor_debug_constant(link))
    return constant_id(writer, link);
  if (read_node(link).kind == NODE_EXPRESSION)
    return debug_expression(writer, link, false);
  const DebugEntry *entry = request_node(writer, link);
  return entry->is_written ? entry->id : 0;
}

// Whether a constant of the type needs no capability that the code lacks.
static bool is_free_type(const DebugWriter *writer, Type type) {
  const Ir *ir = writer->ir;
  return type == ir->f32 || ((is_integer(type) || type == ir->f64) &&
                             target_has_integer(writer->emitter->target, lane_bits(ir, type)) &&
                             map_get(&writer->emitter->types, KEY(type)).number);
}

// Of a static member or a template's parameter. spirv-val takes no boolean, and a float only for
// the first.
static Id value_operand(const Draft *draft) {
  DebugWriter *writer = draft->writer;
  DebugRef link = draft->node.links[DI_VALUE];
  Value constant = accessor_debug_constant(link);
  if (!constant)
    return 0;
  bool is_number = as_constant_int(constant) ||
                   (LLVMIsAConstantFP(constant) && draft->opcode == DEBUG(TypeMember));
  Id id = is_number && is_free_type(writer, type_of(constant)) ? id_of(writer->emitter, constant)
                                                               : constant_id(writer, link);
  if (!id)
    warn_of_debug_loss(writer, "values of static members and template parameters that are "
                               "addresses, or of types that the code lacks");
  return id;
}

// 0 ends the instruction, whose remaining operands are optional.
static Id link_operand(const Draft *draft, DebugField field) {
  DebugWriter *writer = draft->writer;
  DebugRef link = draft->node.links[field];
  Id id;
  switch (field) {
  case DI_FILE:
    return debug_source(writer, link);
  case DI_TYPE:
    return approximate(draft, field, type_operand(draft));
  case DI_SCOPE:
    return approximate(draft, field, scope_operand(draft));
  case DI_INLINED_AT:
    return link_id(writer, link);
  case DI_DECLARATION:
    return written_opcode(request_node(writer, link)) == (draft->node.kind == NODE_GLOBAL
                                                              ? DEBUG(TypeMember)
                                                              : DEBUG(FunctionDeclaration))
               ? link_id(writer, link)
               : 0;
  case DI_VALUE:
    if (draft->opcode == DEBUG(TypeMember))
      return draft->node.numbers[DI_FLAGS] & LLVMDIFlagStaticMember ? value_operand(draft) : 0;
    id = value_operand(draft);
    break;
  case DI_ENTITY:
    id = approximate(draft, field,
                     draft->node.kind == NODE_IMPORT ? link_id(writer, link)
                                                     : valid_type(writer, link));
    break;
  case DI_COUNT:
    id = link_id(writer, link);
    // llvm-spirv takes any array's count for a constant, and crashes on a variable.
    if (id && draft->node.kind == NODE_SUBRANGE && !accessor_debug_constant(link)) {
      note_links(writer, draft->entry->id, field, &id, 1);
      id = 0;
    }
    break;
  default:
    id = link_id(writer, link);
  }
  return id || field == DI_STRIDE ? id : debug_none(writer);
}

static uint32_t number_operand(const Draft *draft, DebugField field) {
  DebugWriter *writer = draft->writer;
  uint64_t value = draft->node.numbers[field];
  if (is_always_constant(field)) {
    Id id = debug_integer(writer, value, false);
    return id ? id : debug_integer(writer, UINT32_MAX, false);
  }
  if (field == DI_SYMBOL)
    return draft->entry->symbol ? draft->entry->symbol : debug_none(writer);
  if (field == DI_IS_INLINE)
    return id_of(writer->emitter, LLVMConstNull(writer->ir->i1));
  if (field == DI_TAG)
    return debug_number(writer, draft->entry->form->variant);
  uint32_t number = debug_number_to_spirv(field, value);
  // As a literal, the storage class would need its capability.
  if (field == DI_SPACE && number == SpvStorageClassGeneric && writer->set == DEBUG_SET_OPENCL &&
      !requirements_declare(writer->emitter->requirements, SpvCapabilityGenericPointer))
    number = SpvStorageClassFunction;
  if (field != DI_FLAGS && debug_note_names[field] &&
      debug_number_from_spirv(field, number) != value)
    note_number(writer, draft->entry->id, field, value);
  return debug_number(writer, number);
}

static bool ends_before(const Draft *draft, DebugField field) {
  return (field == DI_ARGUMENT && draft->node.kind == NODE_LOCAL &&
          !draft->node.numbers[DI_ARGUMENT]) ||
         (field == DI_NAME && draft->node.kind == NODE_BLOCK);
}

static void add_operands(const Draft *draft, DebugSet set, Words *operands) {
  DebugWriter *writer = draft->writer;
  DebugLayout layout = debug_layout(set, draft->opcode);
  for (const uint8_t *field = layout.fields; *field && !ends_before(draft, *field); field++) {
    if (*field >= DI_FIRST_LIST) {
      add_list(writer, draft->entry, draft->node.links[*field], operands);
      return;
    }
    uint32_t word = *field < DI_FIRST_STRING ? number_operand(draft, *field)
                    : *field < DI_FIRST_NODE ? debug_string(writer, draft->node.links[*field])
                                             : link_operand(draft, *field);
    if (!word && *field >= DI_FIRST_NODE)
      return;
    PUSH(writer->ir->scratch, operands, word);
  }
}

static uint64_t dwarf_version(const Ir *ir) {
  enum { DEFAULT_VERSION = 4 };
  DebugRef flag = LLVMGetModuleFlag(ir->module, "Dwarf Version", strlen("Dwarf Version"));
  return constant_or(accessor_debug_constant(flag), DEFAULT_VERSION);
}

// Fills in the numbers that only SPIR-V has.
static void derive_numbers(Draft *draft) {
  enum { OPENCL_VERSION = 0x10000 };
  uint64_t *numbers = draft->node.numbers;
  if (draft->node.kind == NODE_UNIT) {
    numbers[DI_VERSION] = OPENCL_VERSION;
    numbers[DI_DWARF_VERSION] = dwarf_version(draft->writer->ir);
  }
  if (draft->opcode == DEBUG(TypeVector))
    numbers[DI_LANES] = constant_count(accessor_link(draft->node.links[DI_ELEMENTS], 0));
  if (numbers[DI_TAG] == TAG_REFERENCE)
    numbers[DI_FLAGS] |= LLVMDIFlagLValueReference;
  if (numbers[DI_TAG] == TAG_RVALUE_REFERENCE)
    numbers[DI_FLAGS] |= LLVMDIFlagRValueReference;
}

// The reader tells these from the other forms of their instructions by the operands.
static bool tag_is_evident(const Draft *draft) {
  return draft->opcode == DEBUG(TypePointer) || draft->node.kind == NODE_NAMESPACE ||
         debug_form_of_instruction(draft->opcode, draft->entry->form->variant, 0)->tag ==
             draft->entry->form->tag;
}

// What the instruction has no operand for.
static void note_the_rest(const Draft *draft) {
  DebugWriter *writer = draft->writer;
  const uint64_t *numbers = draft->node.numbers;
  Id id = draft->entry->id;
  if (!tag_is_evident(draft))
    note_number(writer, id, DI_TAG, numbers[DI_TAG]);
  if (numbers[DI_FLAGS] & NOTED_FLAGS && draft->opcode != DEBUG(TypeVector))
    note_number(writer, id, DI_FLAGS, numbers[DI_FLAGS] & NOTED_FLAGS);
  if (numbers[DI_ALIGNMENT])
    note_number(writer, id, DI_ALIGNMENT, numbers[DI_ALIGNMENT]);
  if (numbers[DI_LINES_ONLY])
    note_number(writer, id, DI_LINES_ONLY, true);
  if (numbers[DI_TAG] == TAG_TEMPLATE_PARAMETER)
    note_links(writer, id, DI_TEXT, WORDS(debug_string(writer, draft->node.links[DI_TEXT])));
  if (draft->node.kind == NODE_GLOBAL && draft->node.links[DI_LOCATION]) {
    size_t length;
    accessor_expression_words(draft->node.links[DI_LOCATION], &length);
    Id expression = length ? link_id(writer, draft->node.links[DI_LOCATION]) : 0;
    if (expression)
      note_links(writer, id, DI_LOCATION, &expression, 1);
    else if (length)
      warn_of_debug_loss(writer, LOST_LOCATIONS);
  }
}

static bool is_type(DebugKind kind) {
  return kind >= NODE_BASIC_TYPE && kind <= NODE_STRING_TYPE;
}

// What nothing else may lead to: variables that were optimized out, and template parameters.
static void request_dependents(DebugWriter *writer, DebugEntry *entry, const DebugNode *node) {
  request_all(writer, node->links[DI_RETAINED]);
  if (node->kind == NODE_VALUE_PARAMETER || !accessor_link_count(node->links[DI_PARAMETERS]))
    return;
  request_all(writer, node->links[DI_PARAMETERS]);
  PUSH(writer->ir->arena, &writer->templates, entry);
}

// llvm-spirv, and so the runtimes, crash on an import of anything else.
static bool has_importable_entity(const Draft *draft) {
  DebugRef link = draft->node.links[DI_ENTITY];
  const DebugEntry *entity = request_node(draft->writer, link);
  if (draft->node.numbers[DI_TAG] == TAG_IMPORTED_DECLARATION)
    return entity->is_written && !is_member(entity);
  DebugKind kind = entity->is_written ? entity->form->kind : NODE_OTHER;
  return !link || kind == NODE_NAMESPACE || kind == NODE_MODULE || kind == NODE_IMPORT;
}

// llvm-spirv misreads several dimensions, which therefore become arrays of arrays.
static void write_older_array(const Draft *draft) {
  DebugWriter *writer = draft->writer;
  DebugRef subranges = draft->node.links[DI_ELEMENTS];
  Id element = type_operand(draft);
  for (unsigned i = accessor_link_count(subranges); i--;) {
    Id count = debug_integer(writer, constant_count(accessor_link(subranges, i)), false);
    Id array = i ? builder_new_id(&writer->emitter->builder) : draft->entry->id;
    if (!i)
      approximate(draft, DI_TYPE, element);
    define_in_100_set(writer, array, DEBUG(TypeArray), WORDS(element, count));
    element = array;
  }
  note_list(writer, draft->entry->id, DI_ELEMENTS, subranges);
}

static void write_older_call(const Draft *draft) {
  Words operands = {0};
  add_operands(draft, DEBUG_SET_SHADER_100, &operands);
  define_in_100_set(draft->writer, draft->entry->id, draft->opcode, operands.items, operands.count);
  if (draft->node.numbers[DI_COLUMN])
    note_number(draft->writer, draft->entry->id, DI_COLUMN, draft->node.numbers[DI_COLUMN]);
}

// spirv-val judges the 200 set by the rules of the 100 set, and llvm-spirv reads each instruction
// by the set that it names. So where the two sets differ, both take the older instruction.
static void write_instruction(const Draft *draft) {
  DebugWriter *writer = draft->writer;
  bool is_newer = writer->set == DEBUG_SET_SHADER_200;
  if (is_newer && draft->opcode == DEBUG(InlinedAt)) {
    write_older_call(draft);
  } else if (is_newer && draft->opcode == DEBUG(TypeArray) &&
             has_plain_dimensions(draft->node.links[DI_ELEMENTS])) {
    write_older_array(draft);
  } else {
    Words operands = {0};
    add_operands(draft, writer->set, &operands);
    define_debug(writer, draft->entry->id, draft->opcode, operands.items, operands.count);
  }
}

void write_node(DebugWriter *writer, DebugEntry *entry) {
  Draft draft;
  draft.writer = writer;
  draft.entry = entry;
  draft.opcode = entry->form->opcode;
  fill_node(entry->node, &draft.node);
  if (draft.node.kind == NODE_IMPORT && !has_importable_entity(&draft)) {
    warn_of_debug_loss(writer, "using declarations of what it can't describe");
    *entry = (DebugEntry){entry->node, .unit = entry->unit};
    return;
  }
  derive_numbers(&draft);
  write_instruction(&draft);
  entry->is_written = true;
  if (is_type(draft.node.kind) && !entry->as_type && !is_member(entry))
    entry->as_type = entry->id;
  if (draft.opcode == DEBUG(TypeBasic))
    entry->basic = entry->id;
  note_the_rest(&draft);
  request_dependents(writer, entry, &draft.node);
}
