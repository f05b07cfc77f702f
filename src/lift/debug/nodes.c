// One instruction as one node. A node is built after those that it names. Only composite types,
// functions and units get links afterwards, so any other cycle is malformed, and is cut.
#include "lift/debug/reader.h"

DebugRef make_list(const DebugReader *reader, DebugRefs nodes) {
  return nodes.count ? LLVMMDNodeInContext2(reader->ir->context, nodes.items, nodes.count) : NULL;
}

DebugRef built_node(DebugReader *reader, uint32_t id, unsigned kinds) {
  const Description *description = built(reader, id, kinds);
  return description ? description->node : NULL;
}

static DebugRef built_list(DebugReader *reader, Ids ids, unsigned kinds) {
  DebugRefs nodes = {0};
  for (size_t i = 0; i < ids.count; i++) {
    DebugRef node = built_node(reader, ids.items[i], kinds);
    if (node)
      PUSH(reader->ir->scratch, &nodes, node);
  }
  return make_list(reader, nodes);
}

// A signed constant, a variable or an expression.
DebugRef bound_node(DebugReader *reader, Ids link) {
  Value constant = integer_constant(reader, first_id(link));
  if (constant)
    return LLVMValueAsMetadata(
        LLVMConstInt(reader->ir->i64, extended_number(constant, true), false));
  const Description *global = built(reader, first_id(link), KINDS(GLOBAL));
  return global ? LLVMDIGlobalVariableExpressionGetVariable(global->node)
                : built_node(reader, first_id(link), KINDS(LOCAL) | KINDS(EXPRESSION));
}

static Description *linked(const Sketch *sketch, DebugField field, unsigned kinds) {
  return built(sketch->reader, first_id(sketch->decoded.links[field]), kinds);
}

static bool sketch_subrange(Sketch *sketch) {
  DebugRef *links = sketch->node.links;
  for (DebugField field = DI_COUNT; field <= DI_STRIDE; field++)
    links[field] = bound_node(sketch->reader, sketch->decoded.links[field]);
  Value count = accessor_debug_constant(links[DI_COUNT]);
  if (count && LLVMConstIntGetSExtValue(count) > 0)
    sketch->self->size = LLVMConstIntGetZExtValue(count);
  if (links[DI_COUNT])
    links[DI_UPPER_BOUND] = NULL;
  return !count || LLVMConstIntGetSExtValue(count) >= -1;
}

static bool sketch_string_type(Sketch *sketch) {
  const Ids *links = sketch->decoded.links;
  sketch->node.links[DI_COUNT] =
      built_node(sketch->reader, first_id(links[DI_COUNT]), KINDS(LOCAL) | KINDS(EXPRESSION));
  sketch->node.links[DI_LOCATION] =
      built_node(sketch->reader, first_id(links[DI_LOCATION]), KINDS(EXPRESSION));
  return true;
}

static DebugRef built_parameters(DebugReader *reader, Ids ids) {
  return built_list(reader, ids, KINDS(TYPE_PARAMETER) | KINDS(VALUE_PARAMETER));
}

static bool sketch_value_parameter(Sketch *sketch) {
  DebugNode *node = &sketch->node;
  if (node->numbers[DI_TAG] == TAG_TEMPLATE_PARAMETER)
    return (node->links[DI_VALUE] = node->links[DI_TEXT]);
  if (node->numbers[DI_TAG] == TAG_PARAMETER_PACK) {
    DebugRef list = built_parameters(sketch->reader, sketch->decoded.links[DI_PARAMETERS]);
    node->links[DI_VALUE] =
        list ? list : LLVMMDNodeInContext2(sketch->reader->ir->context, NULL, 0);
    return true;
  }
  if (!node->links[DI_TYPE])
    node->links[DI_TYPE] = unknown_type(sketch->reader);
  return true;
}

static bool sketch_unit(Sketch *sketch) {
  DebugReader *reader = sketch->reader;
  DebugNode *node = &sketch->node;
  sketch->self->unit = sketch->self;
  reader->dwarf_version = MAX(reader->dwarf_version, node->numbers[DI_DWARF_VERSION]);
  if (!node->numbers[DI_LANGUAGE] || node->numbers[DI_LANGUAGE] > UINT16_MAX)
    node->numbers[DI_LANGUAGE] = debug_number_from_spirv(DI_LANGUAGE, SpvSourceLanguageUnknown);
  if (!node->links[DI_PRODUCER])
    node->links[DI_PRODUCER] = reader->producer;
  if (!node->links[DI_FILE])
    node->links[DI_FILE] = unknown_file(reader);
  node->numbers[DI_FLAGS] = reader->is_optimized ? DI_IS_OPTIMIZED : 0;
  return true;
}

// A definition's type and template parameters may be local to it, and so come later.
static bool sketch_subprogram(Sketch *sketch) {
  DebugReader *reader = sketch->reader;
  Description *self = sketch->self;
  DebugNode *node = &sketch->node;
  Ids parameters = sketch->decoded.links[DI_PARAMETERS];
  self->is_definition = self->opcode == DEBUG(Function);
  node->numbers[DI_FLAGS] &= ~DI_IS_DEFINITION;
  if (!self->is_definition) {
    node->links[DI_TYPE] = built_signature(reader, sketch->decoded.links[DI_TYPE]);
    node->links[DI_PARAMETERS] = built_parameters(reader, parameters);
    return true;
  }
  const Description *declaration = linked(sketch, DI_DECLARATION, KINDS(SUBPROGRAM));
  if (declaration && !declaration->is_definition)
    node->links[DI_DECLARATION] = declaration->node;
  if (parameters.count)
    node->links[DI_PARAMETERS] = LLVMMDNodeInContext2(reader->ir->context, NULL, 0);
  node->numbers[DI_FLAGS] |= DI_IS_DEFINITION;
  node->links[DI_UNIT] = self->unit ? self->unit->node : NULL;
  self->function = self;
  return self->unit;
}

static bool has_local_scope(Sketch *sketch) {
  const Description *scope = linked(sketch, DI_SCOPE, LOCAL_SCOPE_KINDS);
  return scope && (scope->kind == NODE_BLOCK || scope->is_definition);
}

static bool sketch_local(Sketch *sketch) {
  if (sketch->node.numbers[DI_ARGUMENT] > UINT16_MAX)
    sketch->node.numbers[DI_ARGUMENT] = 0;
  return has_local_scope(sketch) && !linked(sketch, DI_TYPE, KINDS(SIGNATURE));
}

// A location is in the function that it ends up inlined into.
static bool sketch_location(Sketch *sketch) {
  const Description *outer = linked(sketch, DI_INLINED_AT, KINDS(LOCATION));
  if (outer) {
    sketch->node.links[DI_INLINED_AT] = outer->node;
    sketch->self->function = outer->function;
  }
  return has_local_scope(sketch);
}

static bool sketch_global(Sketch *sketch) {
  DebugReader *reader = sketch->reader;
  DebugRef *links = sketch->node.links;
  const Description *member = linked(sketch, DI_DECLARATION, KINDS(DERIVED_TYPE));
  const Description *expression = linked(sketch, DI_LOCATION, KINDS(EXPRESSION));
  Value constant = integer_constant(reader, (uint32_t)sketch->node.numbers[DI_SYMBOL]);
  const uint64_t words[] = {DWARF_CONSTU, constant_or(constant, 0), DWARF_STACK_VALUE};
  links[DI_DECLARATION] = member && member->opcode == DEBUG(TypeMember) ? member->node : NULL;
  links[DI_LOCATION] =
      expression && fits_variable(expression->node, sketch->self->size)
          ? expression->node
          : accessor_make_expression(reader->ir->context, words, constant ? COUNT_OF(words) : 0);
  if (!links[DI_TYPE])
    links[DI_TYPE] = unknown_type(reader);
  return sketch->self->unit;
}

static bool sketch_import(Sketch *sketch) {
  const Description *entity =
      linked(sketch, DI_ENTITY, (SCOPE_KINDS | TYPE_KINDS | KINDS(GLOBAL) | KINDS(IMPORT)));
  if (!entity)
    return false;
  sketch->node.links[DI_ENTITY] = entity->kind == NODE_GLOBAL
                                      ? LLVMDIGlobalVariableExpressionGetVariable(entity->node)
                                      : entity->node;
  return sketch->self->unit && sketch->node.links[DI_SCOPE];
}

static bool sketch_macro(Sketch *sketch) {
  const Description *defined =
      description_of(sketch->reader, first_id(sketch->decoded.links[DI_ENTITY]));
  if (defined)
    sketch->node.links[DI_NAME] =
        string_node(sketch->reader, first_id(decode(sketch->reader, defined).links[DI_NAME]));
  return sketch->node.links[DI_NAME] && sketch->self->unit;
}

static bool has_name(Sketch *sketch) {
  return sketch->node.links[DI_NAME];
}

static bool (*const sketchers[NODE_EXPRESSION])(Sketch *) = {
    [NODE_UNIT] = sketch_unit,
    [NODE_DERIVED_TYPE] = sketch_derived_type,
    [NODE_COMPOSITE_TYPE] = sketch_composite_type,
    [NODE_SIGNATURE] = sketch_signature,
    [NODE_STRING_TYPE] = sketch_string_type,
    [NODE_SUBRANGE] = sketch_subrange,
    [NODE_VALUE_PARAMETER] = sketch_value_parameter,
    [NODE_SUBPROGRAM] = sketch_subprogram,
    [NODE_BLOCK] = has_local_scope,
    [NODE_MODULE] = has_name,
    [NODE_GLOBAL] = sketch_global,
    [NODE_LOCAL] = sketch_local,
    [NODE_IMPORT] = sketch_import,
    [NODE_MACRO] = sketch_macro,
    [NODE_LOCATION] = sketch_location,
};

// A block with a name is a namespace, and a template parameter with a value is no type.
static const DebugForm *form_of(const Sketch *sketch) {
  const Decoded *decoded = &sketch->decoded;
  unsigned opcode = sketch->self->opcode;
  uint64_t tag = decoded->numbers[DI_TAG];
  if (!tag && opcode == DEBUG(LexicalBlock) && decoded->links[DI_NAME].count)
    tag = TAG_NAMESPACE;
  if (opcode == DEBUG(TypeTemplateParameter) &&
      integer_constant(sketch->reader, first_id(decoded->links[DI_VALUE])))
    tag = TAG_VALUE_PARAMETER;
  return debug_form_of_instruction(opcode, decoded->variant, tag);
}

static void settle_numbers(Sketch *sketch, const DebugForm *form) {
  static const uint64_t contradictions[] = {LLVMDIFlagLValueReference | LLVMDIFlagRValueReference,
                                            LLVMDIFlagTypePassByValue |
                                                LLVMDIFlagTypePassByReference};
  uint64_t *numbers = sketch->node.numbers;
  memcpy(numbers, sketch->decoded.numbers, sizeof sketch->node.numbers);
  numbers[DI_TAG] = form->tag;
  for (size_t i = 0; i < COUNT_OF(contradictions); i++)
    if ((numbers[DI_FLAGS] & contradictions[i]) == contradictions[i])
      numbers[DI_FLAGS] &= ~contradictions[i];
  if (form->opcode == DEBUG(TypeMember) && form->tag == TAG_VARIABLE)
    numbers[DI_FLAGS] |= LLVMDIFlagStaticMember;
  if (!sketch->node.links[DI_FILE] && form->kind != NODE_LOCATION)
    numbers[DI_LINE] = 0;
  if (!numbers[DI_LINE] || numbers[DI_COLUMN] > UINT16_MAX)
    numbers[DI_COLUMN] = 0;
}

// The links that mean the same in every node, and what a node inherits through them.
static void sketch_common(Sketch *sketch, const DebugForm *form) {
  DebugReader *reader = sketch->reader;
  Description *self = sketch->self;
  DebugNode *node = &sketch->node;
  const Ids *links = sketch->decoded.links;
  node->kind = form->kind;
  for (DebugField field = DI_FIRST_STRING; field < DI_FIRST_NODE; field++)
    node->links[field] = links[field].count ? string_node(reader, first_id(links[field])) : NULL;
  self->file = node->links[DI_FILE] = file_node(reader, first_id(links[DI_FILE]));
  settle_numbers(sketch, form);

  const Description *scope = form->kind == NODE_UNIT ? NULL : linked(sketch, DI_SCOPE, SCOPE_KINDS);
  self->unit = scope && scope->unit ? scope->unit : reader->first_unit;
  self->function = scope ? scope->function : NULL;
  node->links[DI_SCOPE] = scope ? scope->node : NULL;

  const Description *type =
      form->kind == NODE_SUBPROGRAM ? NULL : linked(sketch, DI_TYPE, TYPE_KINDS);
  uint64_t encoding = debug_number_to_spirv(DI_ENCODING, node->numbers[DI_ENCODING]);
  node->links[DI_TYPE] = type ? type->node : NULL;
  self->size = node->numbers[DI_SIZE] || !type ? node->numbers[DI_SIZE] : type->size;
  self->is_unsigned = type ? type->is_unsigned
                           : encoding == DEBUG_ENUMERANT(Unsigned) ||
                                 encoding == DEBUG_ENUMERANT(UnsignedChar) ||
                                 encoding == DEBUG_ENUMERANT(Boolean);
  Value value = value_if(reader->lifter, first_id(links[DI_VALUE]), DEFINED_VALUE);
  if (short_integer(value) || (LLVMIsAConstantFP(value) && !is_vector(type_of(value))))
    node->links[DI_VALUE] = LLVMValueAsMetadata(value);
}

// The lists that keep a node in the module.
static void enlist(Sketch *sketch) {
  Description *self = sketch->self;
  DebugRefs *list = NULL;
  if (self->kind == NODE_LOCAL || (self->kind == NODE_IMPORT && has_local_scope(sketch)))
    list = &self->function->retained;
  else if (self->kind == NODE_GLOBAL)
    list = &self->unit->globals;
  else if (self->kind == NODE_IMPORT)
    list = &self->unit->imports;
  else if (self->kind == NODE_MACRO)
    list = &self->unit->macros;
  else if (self->opcode == DEBUG(TypeEnum) && self->unit)
    list = &self->unit->enums;
  else if (self->kind == NODE_UNIT)
    list = &sketch->reader->units;
  if (list)
    PUSH(sketch->reader->ir->arena, list, self->node);
}

// These are read as parts of other instructions, or repeat what those say.
static bool is_only_operand(unsigned opcode) {
  return opcode == DEBUG(InfoNone) || opcode == DEBUG(Operation) || opcode == DEBUG(TypeTemplate) ||
         opcode == DEBUG(LexicalBlockDiscriminator) || opcode == DEBUG(SourceContinued) ||
         (opcode >= DEBUG(BuildIdentifier) && opcode <= DEBUG(EntryPoint));
}

static void build_node(DebugReader *reader, Description *self) {
  if (self->opcode == DEBUG(Expression)) {
    self->kind = NODE_EXPRESSION;
    self->node = build_expression(reader, self);
    return;
  }
  Sketch *sketch = NEW(reader->ir->scratch, Sketch);
  *sketch = (Sketch){reader, self, decode(reader, self)};
  const DebugForm *form = form_of(sketch);
  if (!form && !is_only_operand(self->opcode))
    warn_of_dropped(reader, "instructions that LLVM has no node for");
  if (!form || form->kind == NODE_FILE)
    return;
  sketch_common(sketch, form);
  if (sketchers[form->kind] && !sketchers[form->kind](sketch)) {
    warn_of_dropped(reader, "instructions that are malformed or incomplete");
    return;
  }
  self->kind = form->kind;
  self->node = accessor_make_debug_node(reader->ir->context, &sketch->node);
  enlist(sketch);
}

// A template stands for its target, and a discriminator for its parent.
static Description *meant_by(const DebugReader *reader, uint32_t id) {
  Description *description = description_of(reader, id);
  if (description && description->opcode == DEBUG(LexicalBlockDiscriminator) &&
      description->operands.count > 2)
    description = description_of(reader, description->operands.items[2]);
  if (description && description->opcode == DEBUG(TypeTemplate))
    description = description_of(reader, first_id(description->operands));
  return description;
}

// Nodes are built in the module's order, so only forward references make this recurse.
Description *built(DebugReader *reader, uint32_t id, unsigned kinds) {
  Description *description = meant_by(reader, id);
  if (!description || description->is_note)
    return NULL;
  if (!description->is_started && reader->depth < DEEPEST_NESTING) {
    description->is_started = true;
    reader->depth++;
    build_node(reader, description);
    reader->depth--;
  }
  return description->node && kinds >> description->kind & 1 ? description : NULL;
}

// LLVM's back ends need every function to have one.
DebugRef built_signature(DebugReader *reader, Ids link) {
  DebugRef signature = built_node(reader, first_id(link), KINDS(SIGNATURE));
  return signature ? signature
                   : accessor_make_debug_node(reader->ir->context, &(DebugNode){NODE_SIGNATURE});
}

static DebugRef built_enums(DebugReader *reader, Ids ids) {
  DebugRefs enums = {0};
  for (size_t i = 0; i < ids.count; i++) {
    DebugRef type = built_node(reader, ids.items[i], KINDS(COMPOSITE_TYPE));
    if (accessor_read_debug_node(type).numbers[DI_TAG] == TAG_ENUMERATION)
      PUSH(reader->ir->scratch, &enums, type);
  }
  return make_list(reader, enums);
}

void complete_node(DebugReader *reader, Description *self) {
  if (!self->node || (self->opcode != DEBUG(TypeComposite) && self->opcode != DEBUG(Function) &&
                      self->kind != NODE_UNIT))
    return;
  Decoded decoded = decode(reader, self);
  DebugNode node = {0};
  node.links[DI_PARAMETERS] = built_parameters(reader, decoded.links[DI_PARAMETERS]);
  if (self->kind == NODE_COMPOSITE_TYPE) {
    node.links[DI_ELEMENTS] =
        built_list(reader, decoded.links[DI_ELEMENTS], KINDS(DERIVED_TYPE) | KINDS(SUBPROGRAM));
  } else if (self->kind == NODE_SUBPROGRAM) {
    node.links[DI_TYPE] = built_signature(reader, decoded.links[DI_TYPE]);
    node.links[DI_RETAINED] = make_list(reader, self->retained);
  } else {
    node.links[DI_ENUMS] = decoded.links[DI_ENUMS].count
                               ? built_enums(reader, decoded.links[DI_ENUMS])
                               : make_list(reader, self->enums);
    node.links[DI_RETAINED] = built_list(reader, decoded.links[DI_RETAINED], TYPE_KINDS);
    node.links[DI_GLOBALS] = make_list(reader, self->globals);
    node.links[DI_IMPORTS] = make_list(reader, self->imports);
    node.links[DI_ELEMENTS] = make_list(reader, self->macros);
  }
  accessor_complete_debug_node(self->node, &node);
}
