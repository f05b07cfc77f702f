// Which instruction stands for each node, and which operand for each field.
#include "mapping/debug/tables.h"

const char *const debug_set_names[] = {
    [DEBUG_SET_OPENCL] = "OpenCL.DebugInfo.100",
    [DEBUG_SET_SHADER_100] = "NonSemantic.Shader.DebugInfo.100",
    [DEBUG_SET_SHADER_200] = "NonSemantic.Shader.DebugInfo.200",
};

DebugSet debug_set_named(Slice name) {
  for (DebugSet set = 0; set < DEBUG_SET_NONE; set++)
    if (slice_is(name, debug_set_names[set]))
      return set;
  return slice_is(name, "SPIRV.debug") ? DEBUG_SET_OPENCL : DEBUG_SET_NONE;
}

// Where an instruction has several rows, the first is what it means without a note.
static const DebugForm forms[] = {
    {NODE_LOCAL, TAG_VARIABLE, DEBUG(LocalVariable)},
    {NODE_LOCATION, 0, DEBUG(InlinedAt)},
    {NODE_BLOCK, TAG_BLOCK, DEBUG(LexicalBlock)},
    {NODE_NAMESPACE, TAG_NAMESPACE, DEBUG(LexicalBlock)},
    {NODE_SUBPROGRAM, TAG_SUBPROGRAM, DEBUG(Function)},
    {NODE_SUBPROGRAM, TAG_SUBPROGRAM, DEBUG(FunctionDeclaration)},
    {NODE_FILE, TAG_FILE, DEBUG(Source)},
    {NODE_UNIT, TAG_UNIT, DEBUG(CompilationUnit)},
    {NODE_GLOBAL, TAG_VARIABLE, DEBUG(GlobalVariable)},
    {NODE_EXPRESSION, 0, DEBUG(Expression)},
    {NODE_BASIC_TYPE, TAG_BASIC, DEBUG(TypeBasic)},
    {NODE_BASIC_TYPE, TAG_UNSPECIFIED, DEBUG(TypeBasic)},
    {NODE_SIGNATURE, TAG_SIGNATURE, DEBUG(TypeFunction)},
    {NODE_DERIVED_TYPE, TAG_POINTER, DEBUG(TypePointer)},
    {NODE_DERIVED_TYPE, TAG_REFERENCE, DEBUG(TypePointer)},
    {NODE_DERIVED_TYPE, TAG_RVALUE_REFERENCE, DEBUG(TypePointer)},
    {NODE_DERIVED_TYPE, TAG_CONST, DEBUG(TypeQualifier), DEBUG_ENUMERANT(ConstType)},
    {NODE_DERIVED_TYPE, TAG_VOLATILE, DEBUG(TypeQualifier), DEBUG_ENUMERANT(VolatileType)},
    {NODE_DERIVED_TYPE, TAG_RESTRICT, DEBUG(TypeQualifier), DEBUG_ENUMERANT(RestrictType)},
    {NODE_DERIVED_TYPE, TAG_ATOMIC, DEBUG(TypeQualifier), DEBUG_ENUMERANT(AtomicType)},
    {NODE_DERIVED_TYPE, TAG_TYPEDEF, DEBUG(Typedef)},
    {NODE_DERIVED_TYPE, TAG_TEMPLATE_ALIAS, DEBUG(Typedef)},
    {NODE_DERIVED_TYPE, TAG_MEMBER, DEBUG(TypeMember)},
    {NODE_DERIVED_TYPE, TAG_VARIABLE, DEBUG(TypeMember)},
    // spirv-val accepts DebugTypeInheritance in no other set.
    {NODE_DERIVED_TYPE, TAG_INHERITANCE, DEBUG(TypeInheritance), .sets = IN_OPENCL},
    {NODE_DERIVED_TYPE, TAG_INHERITANCE, DEBUG(TypeMember)},
    {NODE_DERIVED_TYPE, TAG_MEMBER_POINTER, DEBUG(TypePtrToMember)},
    {NODE_COMPOSITE_TYPE, TAG_STRUCTURE, DEBUG(TypeComposite), DEBUG_ENUMERANT(Structure)},
    {NODE_COMPOSITE_TYPE, TAG_CLASS, DEBUG(TypeComposite), DEBUG_ENUMERANT(Class)},
    {NODE_COMPOSITE_TYPE, TAG_UNION, DEBUG(TypeComposite), DEBUG_ENUMERANT(Union)},
    {NODE_COMPOSITE_TYPE, TAG_ENUMERATION, DEBUG(TypeEnum)},
    {NODE_COMPOSITE_TYPE, TAG_ENUMERATION, DEBUG(TypeComposite), DEBUG_ENUMERANT(Structure)},
    {NODE_COMPOSITE_TYPE, TAG_ARRAY, DEBUG(TypeArray)},
    {NODE_COMPOSITE_TYPE, TAG_ARRAY, DEBUG(TypeVector)},
    {NODE_COMPOSITE_TYPE, TAG_ARRAY, DEBUG_DYNAMIC_ARRAY, .sets = IN_200},
    {NODE_SUBRANGE, TAG_SUBRANGE, DEBUG_SUBRANGE, .sets = IN_200},
    {NODE_STRING_TYPE, TAG_STRING, DEBUG_STRING_TYPE, .sets = IN_200},
    {NODE_STRING_TYPE, TAG_STRING, DEBUG(TypeBasic)},
    {NODE_MODULE, TAG_MODULE, DEBUG_MODULE, .sets = IN_200},
    {NODE_MODULE, TAG_MODULE, DEBUG(LexicalBlock)},
    {NODE_TYPE_PARAMETER, TAG_TYPE_PARAMETER, DEBUG(TypeTemplateParameter)},
    {NODE_VALUE_PARAMETER, TAG_VALUE_PARAMETER, DEBUG(TypeTemplateParameter)},
    // llvm-spirv, and so the runtimes, would take the second form for a pack, and crash.
    {NODE_VALUE_PARAMETER, TAG_TEMPLATE_PARAMETER, DEBUG(TypeTemplateParameter)},
    {NODE_VALUE_PARAMETER, TAG_TEMPLATE_PARAMETER, DEBUG(TypeTemplateTemplateParameter)},
    {NODE_VALUE_PARAMETER, TAG_PARAMETER_PACK, DEBUG(TypeTemplateParameterPack)},
    // In OpenCL.DebugInfo.100 llvm-spirv expects one operand more than the grammar allows.
    {NODE_IMPORT, TAG_IMPORTED_MODULE, DEBUG(ImportedEntity), DEBUG_ENUMERANT(ImportedModule),
     IN_SHADER},
    {NODE_IMPORT, TAG_IMPORTED_DECLARATION, DEBUG(ImportedEntity),
     DEBUG_ENUMERANT(ImportedDeclaration), IN_SHADER},
    {NODE_MACRO, TAG_DEFINE, DEBUG(TypeTemplateParameter)},
    {NODE_MACRO, TAG_UNDEFINE, DEBUG(TypeTemplateParameter)},
    {NODE_MACRO, TAG_DEFINE, DEBUG(MacroDef)},
    {NODE_MACRO, TAG_UNDEFINE, DEBUG(MacroUndef)},
};

static bool is_in(unsigned sets, DebugSet set) {
  return !sets || sets >> set & 1;
}

const DebugForm *debug_form_of_node(DebugSet set, DebugKind kind, uint64_t tag, unsigned opcode) {
  for (const DebugForm *form = forms; form < forms + COUNT_OF(forms); form++)
    if (form->kind == kind && form->tag == tag && is_in(form->sets, set) &&
        (!opcode || form->opcode == opcode))
      return form;
  return NULL;
}

const DebugForm *debug_form_of_instruction(unsigned opcode, uint64_t variant, uint64_t tag) {
  for (const DebugForm *form = forms; form < forms + COUNT_OF(forms); form++)
    if (form->opcode == opcode && form->variant == variant && (!tag || form->tag == tag))
      return form;
  return NULL;
}

#define ONLY(sets, field) ((sets) << 8 | (field))
#define PLACE DI_FILE, DI_LINE, DI_COLUMN

static const struct {
  uint16_t opcode;
  uint16_t fields[MOST_DEBUG_FIELDS];
} layouts[] = {
    {DEBUG(LocalVariable), {DI_NAME, DI_TYPE, PLACE, DI_SCOPE, DI_FLAGS, DI_ARGUMENT}},
    {DEBUG(InlinedAt), {DI_LINE, ONLY(IN_200, DI_COLUMN), DI_SCOPE, DI_INLINED_AT}},
    {DEBUG(LexicalBlock), {PLACE, DI_SCOPE, DI_NAME, ONLY(IN_200, DI_IS_INLINE)}},
    {DEBUG(Function),
     {DI_NAME, DI_TYPE, PLACE, DI_SCOPE, DI_LINKAGE_NAME, DI_FLAGS, DI_SCOPE_LINE,
      ONLY(IN_OPENCL, DI_SYMBOL), DI_DECLARATION}},
    {DEBUG(FunctionDeclaration), {DI_NAME, DI_TYPE, PLACE, DI_SCOPE, DI_LINKAGE_NAME, DI_FLAGS}},
    {DEBUG(GlobalVariable),
     {DI_NAME, DI_TYPE, PLACE, DI_SCOPE, DI_LINKAGE_NAME, DI_SYMBOL, DI_FLAGS, DI_DECLARATION}},
    {DEBUG(Source), {DI_NAME}},
    {DEBUG(CompilationUnit),
     {DI_VERSION, DI_DWARF_VERSION, DI_FILE, DI_LANGUAGE, ONLY(IN_200, DI_PRODUCER)}},
    {DEBUG(Expression), {DI_ELEMENTS}},
    {DEBUG(TypeBasic), {DI_NAME, DI_SIZE, DI_ENCODING, ONLY(IN_SHADER, DI_FLAGS)}},
    {DEBUG(TypePointer), {DI_TYPE, DI_SPACE, DI_FLAGS}},
    {DEBUG(TypeQualifier), {DI_TYPE, DI_TAG}},
    {DEBUG(TypeArray), {DI_TYPE, DI_ELEMENTS}},
    {DEBUG(TypeVector), {DI_TYPE, DI_LANES}},
    {DEBUG(Typedef), {DI_NAME, DI_TYPE, PLACE, DI_SCOPE}},
    {DEBUG(TypeFunction), {DI_FLAGS, DI_ELEMENTS}},
    {DEBUG(TypeEnum), {DI_NAME, DI_TYPE, PLACE, DI_SCOPE, DI_SIZE, DI_FLAGS, DI_ELEMENTS}},
    {DEBUG(TypeComposite),
     {DI_NAME, DI_TAG, PLACE, DI_SCOPE, DI_LINKAGE_NAME, DI_SIZE, DI_FLAGS, DI_ELEMENTS}},
    {DEBUG(TypeMember),
     {DI_NAME, DI_TYPE, PLACE, ONLY(IN_OPENCL, DI_SCOPE), DI_OFFSET, DI_SIZE, DI_FLAGS, DI_VALUE}},
    {DEBUG(TypeInheritance), {ONLY(IN_OPENCL, DI_SCOPE), DI_TYPE, DI_OFFSET, DI_SIZE, DI_FLAGS}},
    {DEBUG(TypePtrToMember), {DI_TYPE, DI_ENTITY}},
    {DEBUG(TypeTemplate), {DI_ENTITY, DI_PARAMETERS}},
    {DEBUG(TypeTemplateParameter), {DI_NAME, DI_TYPE, DI_VALUE, PLACE}},
    {DEBUG(TypeTemplateTemplateParameter), {DI_NAME, DI_TEXT, PLACE}},
    {DEBUG(TypeTemplateParameterPack), {DI_NAME, PLACE, DI_PARAMETERS}},
    {DEBUG(LexicalBlockDiscriminator), {DI_FILE, DI_ARGUMENT, DI_ENTITY}},
    {DEBUG(ImportedEntity), {DI_NAME, DI_TAG, DI_FILE, DI_ENTITY, DI_LINE, DI_COLUMN, DI_SCOPE}},
    {DEBUG(MacroDef), {DI_FILE, DI_LINE, DI_NAME, DI_TEXT}},
    {DEBUG(MacroUndef), {DI_FILE, DI_LINE, DI_ENTITY}},
    {DEBUG_MODULE,
     {DI_NAME, DI_FILE, DI_LINE, DI_SCOPE, DI_TEXT, DI_INCLUDE_PATH, DI_API_NOTES, DI_ARGUMENT}},
    {DEBUG_SUBRANGE, {DI_LOWER_BOUND, DI_UPPER_BOUND, DI_COUNT, DI_STRIDE}},
    {DEBUG_DYNAMIC_ARRAY,
     {DI_TYPE, DI_LOCATION, DI_ASSOCIATED, DI_ALLOCATED, DI_RANK, DI_ELEMENTS}},
    {DEBUG_STRING_TYPE, {DI_NAME, DI_TYPE, DI_LOCATION, DI_SIZE, DI_COUNT}},
};

DebugLayout debug_layout(DebugSet set, unsigned opcode) {
  DebugLayout layout = {0};
  size_t row = 0, count = 0;
  while (row < COUNT_OF(layouts) && layouts[row].opcode != opcode)
    row++;
  for (size_t i = 0; row < COUNT_OF(layouts) && layouts[row].fields[i]; i++)
    if (is_in(layouts[row].fields[i] >> 8, set))
      layout.fields[count++] = (uint8_t)layouts[row].fields[i];
  return layout;
}

const char *const debug_note_names[DI_FIELD_COUNT] = {
    [DI_TAG] = "ferry.tag",
    [DI_COLUMN] = "ferry.column",
    [DI_ALIGNMENT] = "ferry.alignment",
    [DI_FLAGS] = "ferry.flags",
    [DI_ENCODING] = "ferry.encoding",
    [DI_LANGUAGE] = "ferry.language",
    [DI_SPACE] = "ferry.space",
    [DI_LINES_ONLY] = "ferry.lines_only",
    [DI_UNBOUNDED] = "ferry.unbounded",
    [DI_TEXT] = "ferry.text",
    [DI_SCOPE] = "ferry.scope",
    [DI_TYPE] = "ferry.type",
    [DI_ENTITY] = "ferry.entity",
    [DI_COUNT] = "ferry.count",
    [DI_LOCATION] = "ferry.location",
    [DI_ELEMENTS] = "ferry.elements",
    [DI_PARAMETERS] = "ferry.parameters",
    [DI_RETAINED] = "ferry.retained",
    [DI_ENUMS] = "ferry.enums",
};

DebugField debug_noted_field(Slice name) {
  for (DebugField field = 0; field < DI_FIELD_COUNT; field++)
    if (debug_note_names[field] && slice_is(name, debug_note_names[field]))
      return field;
  return DI_END;
}
