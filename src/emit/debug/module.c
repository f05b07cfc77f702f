// The choice of a set, and what units list.
#include "emit/debug/writer.h"
#include "llvm/metadata.h"

// A shader's consumer knows only the set that it is free to ignore.
static DebugSet choose_set(const Emitter *emitter) {
  if (requirements_declare(emitter->requirements, SpvCapabilityKernel))
    return emitter->options->debug_set;
  return target_allows(emitter->target, EXTENSION_KHR_non_semantic_info) ||
                 emitter->requirements->version >= SPIRV_VERSION(1, 6)
             ? DEBUG_SET_SHADER_100
             : DEBUG_SET_NONE;
}

DebugWriter *debug_start(Emitter *emitter) {
  Ir *ir = emitter->ir;
  Values units = named_nodes(ir, ir->scratch, "llvm.dbg.cu");
  if (!units.count)
    return NULL;
  DebugWriter *writer = NEW(ir->arena, DebugWriter);
  *writer = (DebugWriter){emitter, ir, choose_set(emitter)};
  if (writer->set == DEBUG_SET_NONE) {
    warn_of_debug_loss(writer, "all but its lines without --spirv-ext=+SPV_KHR_non_semantic_info");
    return writer;
  }
  accessor_use_debug_records(ir->module);
  writer->set_id = builder_import(&emitter->builder, debug_set_names[writer->set]);
  writer->void_id = type_id(emitter, ir->void_type);
  // Units come first, since any other node may need one as its scope.
  FOR_EACH (unit, &units) {
    writer->unit = LLVMValueAsMetadata(*unit);
    PUSH(ir->arena, &writer->units, writer->unit);
    request_node(writer, writer->unit);
  }
  return writer;
}

void request_all(DebugWriter *writer, DebugRef list) {
  for (unsigned i = 0; i < accessor_link_count(list); i++)
    request_node(writer, accessor_link(list, i));
}

// A variable that no code needs stays out of the module, and is described without a place.
static void locate_globals(DebugWriter *writer) {
  const Ir *ir = writer->ir;
  unsigned kind = metadata_kind(ir, "dbg");
  FOR_EACH_GLOBAL (global, ir->module) {
    Attachments attachments = attachments_of(ir, global);
    FOR_EACH (attachment, &attachments) {
      DebugRef node = LLVMValueAsMetadata(attachment->node);
      if (attachment->kind == kind &&
          debug_expression(writer, read_node(node).links[DI_LOCATION], false))
        request_node(writer, node)->symbol = symbol_of(writer->emitter, global)->self.id;
    }
  }
}

typedef struct {
  DebugRef node, file;
} Macro;

// llvm-spirv 19, and so PoCL, crashes on DebugMacroDef. A template parameter that nothing refers
// to has a name and a place too, and notes say the rest.
static void write_macro(DebugWriter *writer, Macro macro, const DebugNode *node) {
  Id id = builder_new_id(&writer->emitter->builder), none = debug_none(writer);
  Id name = debug_string(writer, node->links[DI_NAME]), source = debug_source(writer, macro.file);
  uint32_t line = debug_number(writer, node->numbers[DI_LINE]), column = debug_number(writer, 0);
  define_debug(writer, id, DEBUG(TypeTemplateParameter),
               WORDS(name, none, none, source, line, column));
  note_number(writer, id, DI_TAG, node->numbers[DI_TAG]);
  if (node->links[DI_TEXT])
    note_links(writer, id, DI_TEXT, WORDS(debug_string(writer, node->links[DI_TEXT])));
}

static void write_macros(DebugWriter *writer, const DebugNode *unit) {
  VECTOR(Macro) pending = {0};
  Map seen = {0};
  for (DebugNode node = *unit;;) {
    DebugRef list = node.links[DI_ELEMENTS];
    for (unsigned i = accessor_link_count(list); i--;)
      PUSH(writer->ir->scratch, &pending, (Macro){accessor_link(list, i), node.links[DI_FILE]});
    if (!pending.count)
      return;
    Macro macro = POP(&pending);
    node = read_node(macro.node);
    if (node.kind == NODE_MACRO)
      write_macro(writer, macro, &node);
    else if (!map_add(writer->ir->scratch, &seen, KEY(macro.node)))
      node.links[DI_ELEMENTS] = NULL;
  }
}

// OpModuleProcessed came with SPIR-V 1.1.
static void write_producer(DebugWriter *writer, Slice producer) {
  enum { LONGEST = 4096 };
  Builder *builder = &writer->emitter->builder;
  producer.length = MIN(producer.length, LONGEST);
  const char *text =
      arena_format(writer->ir->scratch, PRODUCER_PREFIX "%.*s", SLICE_FORMAT(producer));
  if (builder->requirements.version >= SPIRV_VERSION(1, 1))
    builder_add_with_string(builder, SECTION_NAMES, SpvOpModuleProcessed, NO_WORDS, slice_of(text),
                            NO_WORDS);
  else
    debug_text_id(writer, slice_of(text));
}

static void write_build(DebugWriter *writer, const DebugNode *unit) {
  const char *name = number_text(writer->ir->scratch, unit->numbers[DI_SPLIT_ID]);
  Id identifier = debug_text_id(writer, slice_of(name));
  Id flags = debug_number(writer, DEBUG_ENUMERANT(IdentifierPossibleDuplicates));
  define_debug(writer, 0, DEBUG(BuildIdentifier), WORDS(identifier, flags));
  define_debug(writer, 0, DEBUG(StoragePath),
               WORDS(debug_string(writer, unit->links[DI_SPLIT_NAME])));
}

static void write_entry_point(DebugWriter *writer, const DebugEntry *kernel) {
  Id producer = debug_string(writer, read_node(kernel->unit).links[DI_PRODUCER]);
  Id arguments = debug_string(writer, NULL);
  define_debug(writer, 0, DEBUG(EntryPoint),
               WORDS(kernel->id, request_node(writer, kernel->unit)->id, producer, arguments));
}

static void request_contents(DebugWriter *writer, DebugRef unit) {
  DebugNode node = read_node(writer->unit = unit);
  Id id = request_node(writer, unit)->id;
  request_all(writer, node.links[DI_GLOBALS]);
  request_all(writer, node.links[DI_IMPORTS]);
  note_list(writer, id, DI_ENUMS, node.links[DI_ENUMS]);
  note_list(writer, id, DI_RETAINED, node.links[DI_RETAINED]);
  write_macros(writer, &node);
}

void debug_finish(DebugWriter *writer) {
  if (writer->set == DEBUG_SET_NONE)
    return;
  write_late_constants(writer);
  FOR_EACH (unit, &writer->units)
    request_contents(writer, *unit);
  locate_globals(writer);
  write_requested(writer);
  FOR_EACH (entry, &writer->templates)
    write_template(writer, *entry);
  FOR_EACH (kernel, &writer->kernels)
    write_entry_point(writer, *kernel);
  write_notes(writer);
  DebugNode first = read_node(writer->units.items[0]);
  if (writer->set != DEBUG_SET_OPENCL)
    write_build(writer, &first);
  if (writer->set != DEBUG_SET_SHADER_200)
    write_producer(writer, debug_text(first.links[DI_PRODUCER]));
}
