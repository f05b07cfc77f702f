// Every pass, in order. Passes on functions that follow one another take one function at a time
// through all of them, so that with bitcode only that one's body has to be in memory.
#include "api/pipeline.h"

#include "emit/emit.h"
#include "front/front.h"
#include "launch/launch.h"
#include "legalize/legalize.h"
#include "link/link.h"
#include "logical/logical.h"
#include "optimize/optimize.h"
#include "program/checks.h"
#include "structure/structure.h"

#include <time.h>

typedef struct {
  const char *name;
  void (*on_module)(Program *);
  void (*on_function)(Program *); // with both, the first prepares for the second
  bool (*when)(const Program *);  // NULL for always
  Postcondition *ensures;         // checked by a debug build
} Pass;

// ---- Conditions --------------------------------------------------------------------------------

static bool to_spirv(const Program *program) {
  return program->goal == GOAL_SPIRV;
}

static bool to_regions(const Program *program) {
  return program->goal == GOAL_REGIONS;
}

static bool legalizes(const Program *program) {
  return !to_regions(program);
}

static bool from_opencl(const Program *program) {
  return to_spirv(program) && program->source != SOURCE_HLSL;
}

static bool is_whole(const Program *program) {
  return program->options->is_whole_program;
}

static bool has_dead_landing_pads(const Program *program) {
  return is_whole(program) && program->had_invokes;
}

// OpenCL C has no recursion, pointers to functions or arrays of variable length.
static bool may_be_any_language(const Program *program) {
  return from_opencl(program) && (program->source == SOURCE_PLAIN || is_whole(program));
}

static bool routes_calls(const Program *program) {
  return may_be_any_language(program) || (is_whole(program) && legalizes(program));
}

static bool has_address_spaces(const Program *program) {
  return legalizes(program) && program->source != SOURCE_HLSL;
}

static bool is_flat(const Program *program) {
  return to_spirv(program) && program->is_flat;
}

// AMD's runtime has a stack of calls.
static bool forbids_recursion(const Program *program) {
  return may_be_any_language(program) && program->options->recursion_stack &&
         !program->target->has_amd_conventions;
}

static bool passes_local_memory(const Program *program) {
  return from_opencl(program) && program->options->passes_local_memory;
}

static bool from_hlsl(const Program *program) {
  return to_regions(program) || (to_spirv(program) && program->source == SOURCE_HLSL);
}

static bool to_logical(const Program *program) {
  return to_spirv(program) && program->target->logical_spaces;
}

static bool emulates_opencl(const Program *program) {
  return program->target->emulates_opencl;
}

static bool inlines_all(const Program *program) {
  return to_logical(program) && !emulates_opencl(program);
}

static bool has_kernel_arguments(const Program *program) {
  return legalizes(program) && !emulates_opencl(program);
}

static bool reads_kernels_last(const Program *program) {
  return from_opencl(program) && !emulates_opencl(program);
}

static bool to_glsl(const Program *program) {
  return to_spirv(program) && program->target->math == MATH_GLSL;
}

static bool to_opencl_math(const Program *program) {
  return to_spirv(program) && (program->target->math == MATH_OPENCL || emulates_opencl(program));
}

static bool needs_structure(const Program *program) {
  return to_spirv(program) && program->target->needs_structure;
}

static bool optimizes(const Program *program) {
  return legalizes(program) && program->options->optimization_level;
}

// OpenCL's drivers get the builtins as they are, and have an optimizer for what they make of them.
static bool optimizes_again(const Program *program) {
  return optimizes(program) && emulates_opencl(program);
}

static bool needs_all_bodies(const Program *program) {
  return !to_spirv(program) || to_logical(program) || may_be_any_language(program) ||
         optimizes(program) || *program->options->printed_passes;
}

static bool promotes_variables(const Program *program) {
  return legalizes(program) && program->options->promotes_variables;
}

// The emitter doesn't mind dead functions.
static bool reads_module_again(const Program *program) {
  return program->goal == GOAL_LEGAL_IR || to_logical(program);
}

static bool has_stray_integers(const Program *program) {
  return program->has_stray_integers;
}

static bool inlines_again(const Program *program) {
  return has_stray_integers(program) && inlines_all(program);
}

// What the caller gave as a module has to be valid IR afterwards too.
static bool returns_module(const Program *program) {
  return to_spirv(program) && !to_logical(program) && program->input->is_borrowed;
}

// ---- The list ----------------------------------------------------------------------------------

static void verify(Program *program) {
  input_verify(program->input);
}

static void load_all(Program *program) {
  input_load_all(program->input);
}

static void load_next(Program *program) {
  input_advance(program->input, program->ir->function);
}

static const Pass passes[] = {
    {"prune", prune_program, .when = is_whole},
    {"verify", verify},

    // The front end
    {"triple", read_triple},
    {"load-all", load_all, .when = needs_all_bodies},
    {"kernel-metadata", upgrade_kernel_metadata},
    {"exceptions", remove_landing_pads, .when = legalizes},
    {"prune", prune_program, .when = has_dead_landing_pads},
    {"aliases", replace_aliases, .when = legalizes},
    {"whole-program", close_program, .when = is_whole},
    {"handles", upgrade_handles, .when = from_opencl},
    {"constructors", convert_constructors, .when = from_opencl},
    {"static-guards", lower_static_guards, .when = from_opencl},
    {"survey", survey_spaces, .when = from_opencl},
    {"variadics", lower_variadics, .when = has_address_spaces},
    {"address-spaces", settle_spaces, .when = has_address_spaces},
    {"linkage", settle_linkage, .when = to_spirv},
    {"routines", define_routines, .when = from_opencl},
    {"inline-types", replace_inline_types, .when = from_hlsl},
    {"hlsl", read_hlsl, .when = from_hlsl, .ensures = calls_no_definition},
    {"regions", NULL, describe_convergence, .when = to_regions},
    {"stage-variables", copy_stage_variables, .when = inlines_all},
    {"builtin-variables", copy_builtin_inputs, .when = to_spirv},
    {"features", survey_features, .when = to_logical},
    {"spv-intrinsics", lower_spv_intrinsics, .when = to_spirv},
    {"stages", check_stages, .when = inlines_all},
    {"derivatives", hoist_derivatives, .when = inlines_all},
    {"fpbuiltins", lower_fpbuiltins, .when = to_opencl_math},
    {"printf", settle_printing, .when = to_opencl_math},
    {"undefined", check_undefined_symbols, .when = is_whole},
    {"printf-records", record_printing, .when = emulates_opencl},
    {"optimize", optimize_source, .when = optimizes},

    // Lowering and legalization. A pass on the module loads all bodies if it finds work in them.
    {"exact-arithmetic", make_arithmetic_exact, .when = to_glsl},
    {"legalizer", start_legalizer, .when = legalizes},
    {"conversions", lower_decorated_conversions, .when = emulates_opencl},
    {"bound-allocas", NULL, bound_allocas, .when = may_be_any_language},
    {"function-addresses", choose_function_addresses, .when = legalizes},
    {"indirect-calls", resolve_indirect_calls, .when = routes_calls},
    {"recursion", remove_recursion, .when = forbids_recursion},
    {"bound-inlining", bound_inlining, .when = emulates_opencl},
    {"thread-locals", provide_thread_locals, .when = has_address_spaces},
    {"launch-memory", provide_launch_memory, .when = passes_local_memory},
    {"entry-points", legalize_entry_points, .when = has_kernel_arguments},
    {"infer-spaces", infer_spaces, .when = is_flat},
    {"module-data", pack_module_data, .when = emulates_opencl},
    {"inline", inline_and_promote, .when = emulates_opencl},
    {"bind", bind_kernels, .when = emulates_opencl},
    {"local-memory", initialize_local_memory, .when = to_spirv},
    {"traps", propagate_traps, .when = legalizes},
    {"long-signatures", shorten_signatures, .when = from_opencl},
    {"globals", legalize_globals, .when = legalizes},
    {"passed-memory", legalize_passed_memory, .when = legalizes},
    {"load", NULL, load_next, .when = legalizes},
    {"kernels", NULL, read_kernel, .when = reads_kernels_last},
    {"mem2reg", NULL, promote_to_registers, .when = promotes_variables},
    {"legalize", NULL, legalize_function, .when = legalizes, .ensures = has_legal_integers},
    {"dead-functions", remove_replaced_functions, .when = reads_module_again},
    {"optimize", optimize_lowered, .when = optimizes_again},
    {"legalize", start_legalizer, legalize_function, .when = optimizes_again,
     .ensures = has_legal_integers},
    {"dead-functions", remove_replaced_functions, .when = optimizes_again},

    // Logical pointers
    {"inline", inline_functions, .when = inlines_all, .ensures = calls_no_definition},
    {"inline", inline_into_kernels, .when = emulates_opencl},
    {"logical-pointers", make_pointers_logical, .when = to_logical, .ensures = is_access_chain},
    {"stray-integers", forbid_stray_integers, legalize_function, .when = has_stray_integers,
     .ensures = has_legal_integers},
    {"dead-functions", remove_replaced_functions, .when = has_stray_integers},
    {"inline", inline_functions, .when = inlines_again, .ensures = calls_no_definition},
    {"float-modes", choose_float_modes, .when = emulates_opencl},
    {"helpers", NULL, release_helpers, .when = inlines_all},
    {"glsl-math", NULL, lower_to_glsl, .when = to_glsl},
    {"uniformity", handle_varying_indexes, .when = to_logical, .ensures = is_access_chain},
    {"reflection", complete_reflection, .when = to_logical},

    // Words
    {"structurize", NULL, structurize, .when = needs_structure, .ensures = is_structured},
    {"emit", emit_start, emit_function, .when = to_spirv},
    {"finish", emit_finish, .when = to_spirv},
    {"dead-functions", remove_replaced_functions, .when = returns_module},
};

enum { PASS_COUNT = COUNT_OF(passes) };

bool is_pass(Slice name) {
  for (const Pass *pass = passes; pass < passes + PASS_COUNT; pass++)
    if (slice_is(name, pass->name))
      return true;
  return false;
}

// ---- Running them ------------------------------------------------------------------------------

typedef struct {
  Program *program;
  Text *log;
  double seconds[PASS_COUNT];
  bool has_run[PASS_COUNT];
} Runner;

static double now(void) {
  struct timespec time;
  (void)timespec_get(&time, TIME_UTC);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void run_timed(Runner *runner, const Pass *pass, void (*run)(Program *)) {
  bool is_timed = runner->program->options->times_passes;
  double start = is_timed ? now() : 0;
  run(runner->program);
  runner->seconds[pass - passes] += is_timed ? now() - start : 0;
  runner->has_run[pass - passes] = true;
}

static bool is_printed(const Program *program, const Pass *pass) {
  for (Slice names = slice_of(program->options->printed_passes); names.length;) {
    Slice name = slice_take_until(&names, ',');
    if (slice_is(name, "all") || slice_is(name, pass->name))
      return true;
  }
  return false;
}

// `function` is NULL after a pass on the module.
static void inspect(Runner *runner, const Pass *pass, Value function) {
  Ir *ir = runner->program->ir;
  if (is_printed(runner->program, pass)) {
    char *text = function ? LLVMPrintValueToString(function) : LLVMPrintModuleToString(ir->module);
    TEXT_ADD(ir->arena, runner->log, "; *** IR after ", pass->name, " ***\n",
             job_own_message(ir->job, text), "\n");
  }
#ifndef NDEBUG
  if (pass->ensures)
    check_postcondition(runner->program, pass->name, pass->ensures, function);
#endif
}

static void start_on(Ir *ir, Value function) {
  ir->function = function;
  ir->at = NULL;
  arena_reset(ir->scratch);
}

// Functions that passes add come last in the module, and so have their turn.
static void run_on_functions(Runner *runner, const Pass *const *group, size_t count) {
  Ir *ir = runner->program->ir;
  for (size_t i = 0; i < count; i++)
    if (group[i]->on_module)
      run_timed(runner, group[i], group[i]->on_module);
  Map replacements = {0};
  FOR_EACH_FUNCTION (function, ir->module) {
    if (LLVMIsDeclaration(function) || map_get(&replacements, KEY(function)).number)
      continue;
    start_on(ir, function);
    for (size_t i = 0; i < count; i++) {
      run_timed(runner, group[i], group[i]->on_function);
      inspect(runner, group[i], ir->function);
    }
    if (ir->function != function)
      map_add(ir->arena, &replacements, KEY(ir->function));
  }
  start_on(ir, NULL);
}

static void report_times(const Runner *runner) {
  Arena *arena = runner->program->ir->arena;
  double total = 0;
  for (size_t i = 0; i < PASS_COUNT; i++) {
    total += runner->seconds[i];
    if (runner->has_run[i])
      text_format(arena, runner->log, "%10.3f ms  %s\n", runner->seconds[i] * 1e3, passes[i].name);
  }
  text_format(arena, runner->log, "%10.3f ms  total\n", total * 1e3);
}

void run_pipeline(Program *program, Text *log) {
  Runner runner = {program, log};
  const Pass *group[PASS_COUNT];
  size_t count = 0;
  for (const Pass *pass = passes; pass < passes + PASS_COUNT; pass++) {
    if (pass->when && !pass->when(program))
      continue;
    if (pass->on_function) {
      group[count++] = pass;
      continue;
    }
    if (count)
      run_on_functions(&runner, group, count);
    count = 0;
    run_timed(&runner, pass, pass->on_module);
    inspect(&runner, pass, NULL);
    start_on(program->ir, NULL);
  }
  if (count)
    run_on_functions(&runner, group, count);
  if (program->options->times_passes)
    report_times(&runner);
}
