// LLVM's linker chooses among definitions. This file decides which modules it gets, and in a whole
// program which parts of them, and finds the faults for which its messages would name no file.
#include "link/link.h"

#include "link/archive.h"
#include "link/layouts.h"
#include "link/reach.h"
#include "spirv/text.h"

#include <llvm-c/Comdat.h>

typedef struct {
  Input input;
  bool is_member, is_included;
} Unit;

typedef struct {
  Values definitions; // in the order of their units
  bool is_reached, is_declared;
} Symbol;

typedef struct {
  Job *job;
  Arena *arena;
  Input *current; // where errors are located
  const Options *options;
  Files files;
  LLVMContextRef context;
  VECTOR(Unit *) units;
  Map unit_of_module, symbols;
  Reach reach;
} Linker;

static Input *visit(Linker *linker, const Unit *unit) {
  *linker->current = unit->input;
  return linker->current;
}

// ---- Opening -----------------------------------------------------------------------------------

static void add_unit(Linker *linker, bool is_member) {
  Unit *unit = NEW(linker->arena, Unit);
  *unit = (Unit){*linker->current, is_member};
  PUSH(linker->arena, &linker->units, unit);
  map_put(linker->arena, &linker->unit_of_module, KEY(unit->input.module), unit);
}

static bool is_spirv(Slice bytes) {
  return has_spirv_magic(bytes) || spirv_form_of(bytes) != FORM_BINARY;
}

static void open_file(Linker *linker, File file, bool is_member) {
  Input *input = linker->current;
  *input = (Input){linker->job, .name = file.name};
  if (is_spirv(file.bytes)) {
    input->module = LLVMModuleCreateWithNameInContext("", linker->context);
    linker->files.read_spirv(linker->files.data, file.bytes, input->module);
    add_unit(linker, is_member);
    return;
  }
  for (size_t i = 0, count = 1; i < count; i++) {
    count = input_open(input, linker->context, file.bytes, i);
    add_unit(linker, is_member);
  }
}

// As a linker does, this passes over the members that are no code of its own kind.
static void open_archive(Linker *linker, File file) {
  *linker->current = (Input){linker->job, .name = file.name};
  ArchiveMembers members = read_archive(linker->job, file.bytes);
  size_t before = linker->units.count;
  FOR_EACH (member, &members) {
    if (!is_bitcode(member->bytes) && !has_spirv_magic(member->bytes))
      continue;
    const char *name = arena_format(linker->arena, "%s(%.*s)", file.name ? file.name : "",
                                    SLICE_FORMAT(member->name));
    open_file(linker, (File){name, member->bytes}, true);
  }
  if (members.count && linker->units.count == before)
    job_fail(linker->job, FAULT_INVALID, "no member of the archive is LLVM bitcode or SPIR-V");
}

// ---- Symbols -----------------------------------------------------------------------------------

static Unit *unit_of(const Linker *linker, Value global) {
  return map_get(&linker->unit_of_module, KEY(LLVMGetGlobalParent(global))).pointer;
}

static const char *name_of_unit(const Unit *unit) {
  return unit->input.name ? unit->input.name : "the input";
}

// NULL for what is its module's own.
static Symbol *symbol_of(Linker *linker, Value global) {
  if (has_local_linkage(global) || !name_of(global).length ||
      slice_starts_with(name_of(global), "llvm."))
    return NULL;
  MapValue *known = map_place(linker->arena, &linker->symbols, name_key(global));
  if (!known->pointer)
    known->pointer = NEW(linker->arena, Symbol);
  return known->pointer;
}

static bool is_strong(Value global) {
  return LLVMGetLinkage(global) == LLVMExternalLinkage && !LLVMIsDeclaration(global) &&
         !(LLVMIsAGlobalObject(global) && LLVMGetComdat(global));
}

static void check_clash(Linker *linker, const Symbol *symbol, Value global) {
  FOR_EACH (other, &symbol->definitions) {
    if (*other == global || !unit_of(linker, *other)->is_included || !is_strong(*other))
      continue;
    visit(linker, unit_of(linker, global));
    job_fail(linker->job, FAULT_INVALID, "the symbol '%.*s' is defined in both %s and %s",
             SLICE_FORMAT(name_of(global)), name_of_unit(unit_of(linker, *other)),
             name_of_unit(unit_of(linker, global)));
  }
}

static void include(Linker *linker, Unit *unit) {
  unit->is_included = true;
  bool is_whole = linker->options->is_whole_program;
  Values globals = globals_of(linker->arena, unit->input.module);
  FOR_EACH (global, &globals) {
    const Symbol *symbol = symbol_of(linker, *global);
    if (symbol && is_strong(*global))
      check_clash(linker, symbol, *global);
    if (!is_whole || (symbol && symbol->is_reached && !LLVMIsDeclaration(*global)))
      add_reached(linker->arena, &linker->reach, *global);
  }
  add_roots(linker->arena, &linker->reach, unit->input.module, linker->options);
}

// Any definition in the program may be the one that is chosen. Failing those, the first member that
// has one joins the program, though not for a weak reference.
static void resolve(Linker *linker, Symbol *symbol, Value global) {
  bool is_new = !symbol->is_reached, is_defined = false;
  symbol->is_reached = true;
  symbol->is_declared |= LLVMIsDeclaration(global);
  if (!is_new && !LLVMIsDeclaration(global))
    return;
  FOR_EACH (definition, &symbol->definitions) {
    if (unit_of(linker, *definition)->is_included) {
      add_reached(linker->arena, &linker->reach, *definition);
      is_defined = true;
    }
  }
  if (!is_defined && symbol->definitions.count && LLVMGetLinkage(global) != LLVMExternalWeakLinkage)
    include(linker, unit_of(linker, symbol->definitions.items[0]));
}

static void list_definitions(Linker *linker, const Unit *unit) {
  Values globals = globals_of(linker->arena, unit->input.module);
  FOR_EACH (global, &globals) {
    Symbol *symbol = LLVMIsDeclaration(*global) ? NULL : symbol_of(linker, *global);
    if (symbol)
      PUSH(linker->arena, &symbol->definitions, *global);
  }
}

// Archives alone are a library to be translated, unless they are the whole program.
static void choose_units(Linker *linker) {
  bool takes_all = !linker->options->is_whole_program;
  FOR_EACH (unit, &linker->units) {
    list_definitions(linker, *unit);
    takes_all &= (*unit)->is_member;
  }
  FOR_EACH (unit, &linker->units)
    if (takes_all || !(*unit)->is_member ||
        entry_points_of(linker->arena, (*unit)->input.module, linker->options).count)
      include(linker, *unit);
  for (Value global; (global = next_reached(linker->arena, &linker->reach));) {
    if (LLVMIsAFunction(global))
      input_read_body(visit(linker, unit_of(linker, global)), global);
    follow_references(linker->arena, &linker->reach, global);
    Symbol *symbol = symbol_of(linker, global);
    if (symbol)
      resolve(linker, symbol, global);
  }
}

// ---- Joining -----------------------------------------------------------------------------------

// Each name is to lead to one file, and LLVM would drop a linkonce definition that no module has
// asked for so far.
static void settle_names(Linker *linker, const Unit *unit, size_t number, Map *origins) {
  Values globals = globals_of(linker->arena, unit->input.module);
  FOR_EACH (global, &globals) {
    LLVMLinkage linkage = LLVMGetLinkage(*global);
    const Symbol *symbol = symbol_of(linker, *global);
    if (symbol && symbol->is_declared && linkage == LLVMLinkOnceODRLinkage)
      LLVMSetLinkage(*global, LLVMWeakODRLinkage);
    if (symbol && symbol->is_declared && linkage == LLVMLinkOnceAnyLinkage)
      LLVMSetLinkage(*global, LLVMWeakAnyLinkage);
    if (LLVMIsDeclaration(*global) || !name_of(*global).length)
      continue;
    if (has_local_linkage(*global) && map_get(origins, name_key(*global)).pointer)
      set_name(*global,
               arena_format(linker->arena, "%.*s.%zu", SLICE_FORMAT(name_of(*global)), number));
    MapValue *origin = map_place(linker->arena, origins, name_key(*global));
    if (!origin->pointer || is_strong(*global))
      origin->pointer = (char *)unit->input.name;
  }
}

static MachineKind machine_of(const Unit *unit) {
  return architecture_of(LLVMGetTarget(unit->input.module))->machine;
}

// A CPU's only address space doesn't clash with SPIR's, so those two can be joined.
static void check_agreement(Linker *linker, const Unit *unit, const Unit *model) {
  const char *own = LLVMGetTarget(unit->input.module), *other = LLVMGetTarget(model->input.module);
  const char *difference = NULL;
  if (*own && machine_of(unit) != machine_of(model) &&
      (machine_of(unit) != MACHINE_SPIR || machine_of(model) != MACHINE_CPU))
    difference = arena_format(linker->arena, "the triples are '%s' and '%s'", own, other);
  else
    difference = layout_difference(linker->job, unit->input.module, model->input.module);
  if (difference)
    job_fail(linker->job, FAULT_UNSUPPORTED, "%s and %s can't be linked: %s", name_of_unit(unit),
             name_of_unit(model), difference);
}

// The unit whose triple and layout the program takes: a foreign one's must not be forgotten.
static const Unit *model_unit(const Linker *linker) {
  const Unit *model = linker->units.items[0];
  FOR_EACH (unit, &linker->units)
    if (machine_of(*unit) > machine_of(model) || !*LLVMGetTarget(model->input.module))
      model = *unit;
  return model;
}

static void keep_error(LLVMDiagnosticInfoRef diagnostic, void *data) {
  char **error = data;
  if (!*error && LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
    *error = LLVMGetDiagInfoDescription(diagnostic);
}

// Into the first. `units` has the one that each module started as.
static void link_group(Linker *linker, LLVMModuleRef *modules, Unit *const *units, size_t count) {
  char *error = NULL;
  LLVMDiagnosticHandler quiet = LLVMContextGetDiagnosticHandler(linker->context);
  LLVMContextSetDiagnosticHandler(linker->context, keep_error, (void *)&error);
  size_t linked = accessor_link_modules(modules, count);
  LLVMContextSetDiagnosticHandler(linker->context, quiet, NULL);
  job_own_message(linker->job, error);
  if (linked < count) {
    *linker->current = (Input){linker->job, .name = units[linked]->input.name};
    job_fail(linker->job, FAULT_INVALID, "it can't be linked with the inputs before it: %s",
             error ? error : "LLVM gives no reason");
  }
}

// LLVM goes through all of the result for each module that it adds, so many are linked in rounds.
static void link_modules(Linker *linker, LLVMModuleRef *modules) {
  enum { GROUP = 128 };
  Unit **units = linker->units.items;
  for (size_t count = linker->units.count; count > 1; count = (count + GROUP - 1) / GROUP) {
    for (size_t i = 0; i < count; i += GROUP) {
      link_group(linker, modules + i, units + i, MIN(count - i, (size_t)GROUP));
      modules[i / GROUP] = modules[i];
      units[i / GROUP] = units[i];
    }
  }
}

static void join_units(Linker *linker) {
  const Unit *model = model_unit(linker);
  Input joined = {linker->job, linker->units.items[0]->input.module, .is_verified = true,
                  .is_linked = true};
  LLVMModuleRef *modules = NEW_ARRAY(linker->arena, LLVMModuleRef, linker->units.count);
  for (size_t i = 0; i < linker->units.count; i++) {
    const Unit *unit = linker->units.items[i];
    modules[i] = visit(linker, unit)->module;
    if (linker->options->is_whole_program)
      remove_unreached(linker->arena, &linker->reach, modules[i]);
    linker->current->is_streamed = false;
    input_verify(linker->current);
    check_agreement(linker, unit, model);
    settle_names(linker, unit, i, &joined.origins);
    joined.has_plain_part |= !LLVMGetNamedMetadataNumOperands(modules[i], "opencl.ocl.version");
    LLVMSetModuleIdentifier(modules[i], name_of_unit(unit), strlen(name_of_unit(unit)));
  }
  if (model->input.module != joined.module) {
    LLVMSetTarget(joined.module, LLVMGetTarget(model->input.module));
    LLVMSetDataLayout(joined.module, LLVMGetDataLayoutStr(model->input.module));
  }
  link_modules(linker, modules);
  *linker->current = joined;
}

static const char *list_of_names(Arena *arena, Files files) {
  enum { MOST_NAMES = 8 };
  Text list = {0};
  for (size_t i = 0; i < MIN(files.count, (size_t)MOST_NAMES) && files.files[i].name; i++)
    TEXT_ADD(arena, &list, i ? ", " : "", files.files[i].name);
  if (list.count && files.count > MOST_NAMES)
    text_format(arena, &list, " and %zu more", files.count - MOST_NAMES);
  return list.items;
}

void link_files(Input *input, const Options *options, Files files) {
  Job *job = input->job;
  Linker linker = {job, &job->arena, input, options, files, quiet_context(job)};
  for (const File *file = files.files; file < files.files + files.count; file++) {
    if (is_archive(file->bytes))
      open_archive(&linker, *file);
    else
      open_file(&linker, *file, false);
  }
  if (linker.units.count != 1) {
    choose_units(&linker);
    size_t included = 0;
    FOR_EACH (unit, &linker.units)
      if ((*unit)->is_included)
        linker.units.items[included++] = *unit;
    linker.units.count = included;
    if (included)
      join_units(&linker);
    else
      *input = (Input){job, LLVMModuleCreateWithNameInContext("", linker.context)};
  }
  input->file_names = list_of_names(&job->arena, files);
}
