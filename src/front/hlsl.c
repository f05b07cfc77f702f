// HLSL as clang writes it. Bindings are arguments of calls, which unoptimized code computes and
// passes around, so everything is inlined and promoted to registers before it is read.
#include "front/front.h"
#include "logical/resources.h"
#include "llvm/inline.h"
#include "llvm/metadata.h"
#include "llvm/nesting.h"

static Slice function_string(Value function, const char *attribute) {
  LLVMAttributeRef found = LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                                         attribute, (unsigned)strlen(attribute));
  unsigned length = 0;
  const char *text = found ? LLVMGetStringAttributeValue(found, &length) : "";
  return (Slice){text, length};
}

static bool is_entry_point(Value function) {
  return function_string(function, "hlsl.shader").length && !LLVMIsDeclaration(function);
}

static SpvExecutionModel stage_of(Ir *ir, Value entry_point) {
  static const SpvExecutionModel stages[] = {SpvExecutionModelGLCompute, SpvExecutionModelVertex,
                                             SpvExecutionModelFragment};
  Slice name = function_string(entry_point, "hlsl.shader");
  for (size_t i = 0; i < COUNT_OF(stages); i++)
    if (slice_is(name, stage_name(stages[i])))
      return stages[i];
  ir_refuse(ir, "the function is a %.*s shader, and Ferry has compute, vertex and pixel shaders",
            SLICE_FORMAT(name));
}

static void read_thread_counts(Ir *ir, Value entry_point, uint32_t counts[3]) {
  Slice text = function_string(entry_point, "hlsl.numthreads");
  for (unsigned i = 0; i < 3; i++)
    if (!slice_take_number(&text, &counts[i]) || !counts[i] ||
        (i < 2 ? !slice_take(&text, ",") : text.length))
      ir_reject(ir, "a compute shader needs the attribute \"hlsl.numthreads\"=\"X,Y,Z\"");
}

static bool is_library(const Ir *ir) {
  return slice_contains(slice_of(LLVMGetTarget(ir->module)), "-library");
}

// Vulkan can't link, so only a library, or a module with no entry point, exports anything.
static void choose_external_functions(Ir *ir) {
  bool has_entry_points = false;
  FOR_EACH_FUNCTION (function, ir->module) {
    ir->function = function;
    if (is_entry_point(function))
      stage_of(ir, function);
    has_entry_points |= is_entry_point(function);
  }
  FOR_EACH_FUNCTION (function, ir->module) {
    bool is_hidden = !is_library(ir) || LLVMGetVisibility(function) == LLVMHiddenVisibility;
    if (is_entry_point(function))
      LLVMSetLinkage(function, LLVMExternalLinkage);
    else if (!LLVMIsDeclaration(function) && has_entry_points && is_hidden)
      LLVMSetLinkage(function, LLVMInternalLinkage);
  }
}

// clang has a library's entry points run the constructors, and lists those for its other exports.
static void forget_constructors(Ir *ir) {
  Value list = LLVMGetNamedGlobal(ir->module, "llvm.global_ctors");
  if (!list || !is_library(ir))
    return;
  FOR_EACH_FUNCTION (function, ir->module)
    if (!LLVMIsDeclaration(function) && !has_local_linkage(function) && !is_entry_point(function))
      return;
  accessor_erase_global(list);
}

static bool holds_handle(Type type) {
  uint64_t count = is_struct(type) ? member_count(type) : is_aggregate(type);
  for (uint64_t i = 0; i < count; i++)
    if (holds_handle(member_type(type, i)))
      return true;
  return is_kind(type, LLVMTargetExtTypeKind);
}

// Each invocation has its own copy of a private variable, so to an entry point that holds all of
// its code the variable is just a local one, which SROA can take apart.
static bool localize(Ir *ir, Value global, Value entry_point) {
  Values users = {0};
  FOR_EACH_USE (use, global)
    if (LLVMIsAInstruction(LLVMGetUser(use)) && function_around(LLVMGetUser(use)) == entry_point)
      PUSH(ir->scratch, &users, LLVMGetUser(use));
  if (!users.count)
    return false;
  build_before(ir, first_instruction(entry_point));
  Value slot = LLVMBuildAlloca(ir->builder, LLVMGlobalGetValueType(global), "");
  if (!LLVMIsUndef(LLVMGetInitializer(global)))
    LLVMBuildStore(ir->builder, LLVMGetInitializer(global), slot);
  FOR_EACH (user, &users)
    replace_operand(*user, global, slot);
  return true;
}

static void localize_handles(Ir *ir, Value entry_point) {
  enum { MOST_PARTS = DEEPEST_NESTING }; // of a variable that is worth taking apart
  bool changed = false;
  FOR_EACH_GLOBAL (global, ir->module) {
    if (address_space(global) == SPACE_PRIVATE && LLVMGetInitializer(global) &&
        type_extent(ir, LLVMGlobalGetValueType(global)).parts <= MOST_PARTS &&
        holds_handle(LLVMGlobalGetValueType(global))) {
      accessor_expand_constant_users(global);
      changed |= localize(ir, global, entry_point);
    }
  }
  if (changed)
    promote_and_simplify(ir, entry_point);
}

// clang gives every groupshared variable zeros, which HLSL doesn't promise.
static void drop_implied_zeros(Ir *ir) {
  Values producers = named_nodes(ir, ir->scratch, "llvm.ident");
  if (!producers.count ||
      !slice_contains(node_string(node_operands(ir->scratch, producers.items[0]), 0), "clang"))
    return;
  FOR_EACH_GLOBAL (global, ir->module)
    if (address_space(global) == SPACE_LOCAL && LLVMGetInitializer(global) &&
        is_zero(LLVMGetInitializer(global)))
      LLVMSetInitializer(global, LLVMGetUndef(LLVMGlobalGetValueType(global)));
}

static bool has_constant_binding(Value handle) {
  return as_call(handle) && called_function(handle) &&
         slice_starts_with(name_of(called_function(handle)), "llvm.spv.resource.handlefrom") &&
         is_constant_value(operand(handle, 0)) && is_constant_value(operand(handle, 1));
}

// The resource that is stored in the global, or NULL. The stores go.
static Storage *take_bound_resource(Program *program, Value global) {
  Storage *resource = NULL;
  Values users = users_of(program->ir->scratch, global);
  FOR_EACH (store, &users) {
    if (LLVMIsAStoreInst(*store) && has_constant_binding(operand(*store, 0))) {
      resource = resource_of(program, operand(*store, 0), NULL);
      LLVMInstructionEraseFromParent(*store);
    }
  }
  return resource;
}

// !hlsl.cbs lists each buffer's members after the global of its handle.
static void bind_constant_buffers(Program *program) {
  Ir *ir = program->ir;
  Values nodes = named_nodes(ir, ir->scratch, "hlsl.cbs");
  FOR_EACH (node, &nodes) {
    Values globals = node_operands(ir->scratch, *node);
    Storage *buffer = globals.count && globals.items[0] && LLVMIsAGlobalVariable(globals.items[0])
                          ? take_bound_resource(program, globals.items[0])
                          : NULL;
    for (size_t i = 1; buffer && i < globals.count; i++) {
      BufferMember *member = NEW(ir->arena, BufferMember);
      *member = (BufferMember){buffer, i - 1};
      if (globals.items[i])
        map_put(ir->arena, &program->interface.buffer_members, KEY(globals.items[i]), member);
    }
  }
  ir->at = NULL;
}

static void read_branch_hints(Ir *ir, Value function) {
  static const uint32_t controls[] = {0, SpvSelectionControlDontFlattenMask,
                                      SpvSelectionControlFlattenMask};
  FOR_EACH_BLOCK (block, function) {
    Value branch = LLVMGetBasicBlockTerminator(block);
    Value node = attached_node(ir, branch, "hlsl.controlflow.hint");
    uint64_t hint = node ? node_number(node_operands(ir->scratch, node), 1, 0) : 0;
    if (hint && hint < COUNT_OF(controls))
      attach_node(ir, branch, SELECTION_CONTROL_KEY,
                  make_node(ir, VALUES(constant_i32(ir, controls[hint]))));
  }
}

static void read_entry_point(Program *program, Value function) {
  Ir *ir = program->ir;
  ir->function = function;
  if (LLVMCountParams(function) ||
      LLVMGetReturnType(LLVMGlobalGetValueType(function)) != ir->void_type)
    ir_reject(ir, "a shader's entry point has no parameters and no result");
  if (function_string(function, "hlsl.wavesize").length)
    ir_warn(ir, "the attribute WaveSize is dropped, since Vulkan has that in the pipeline's state");
  EntryPoint *entry = add_entry_point(program, function, stage_of(ir, function));
  if (entry->stage == SpvExecutionModelGLCompute)
    read_thread_counts(ir, function, entry->group_size);
  entry->reconverges_maximally =
      slice_is(function_string(function, "enable-maximal-reconvergence"), "true");
  localize_handles(ir, function);
  ir->function = NULL;
}

void read_hlsl(Program *program) {
  Ir *ir = program->ir;
  FOR_EACH_FUNCTION (function, ir->module)
    check_nesting(ir, function);
  program->interface.is_library = is_library(ir) && !program->options->is_whole_program;
  choose_external_functions(ir);
  forget_constructors(ir);
  inline_into_external(ir);
  FOR_EACH_FUNCTION (function, ir->module)
    if (!LLVMIsDeclaration(function) && !has_local_linkage(function))
      promote_and_simplify(ir, function);
  bind_constant_buffers(program);
  delete_local_functions(program);
  drop_implied_zeros(ir);
  FOR_EACH_FUNCTION (function, ir->module) {
    if (!LLVMIsDeclaration(function))
      LLVMSetFunctionCallConv(function, is_entry_point(function) ? LLVMSPIRKERNELCallConv
                                                                 : LLVMSPIRFUNCCallConv);
    if (is_entry_point(function))
      read_entry_point(program, function);
    read_branch_hints(ir, function);
  }
}
