// Convergence regions. The function is the root. Each natural loop is a region, which extends past
// its exits over the blocks that lead to a use of a token made inside it: such a use must see the
// invocations of one iteration, so it has to stay within the loop's construct.
#include "structure/graph.h"
#include "structure/structure.h"

static bool is_token(Value value) {
  return is_kind(type_of(value), LLVMTokenTypeKind);
}

// Puts a node in the region, and adds those that use its tokens to `reached`.
static void claim(Graph *graph, Region *region, Node *node, Nodes *reached) {
  node->region = region;
  FOR_EACH_INSTRUCTION (instruction, node->block) {
    if (!is_token(instruction)) {
      node->is_convergent |=
          as_call(instruction) &&
          call_attribute(graph->ir, instruction, LLVMAttributeFunctionIndex, ATTRIBUTE_CONVERGENT);
      continue;
    }
    PUSH(graph->ir->scratch, &graph->tokens, instruction);
    if (node == region->header && !region->token)
      region->token = instruction;
    FOR_EACH_USE (use, instruction) {
      Node *user = node_of(graph, LLVMGetInstructionParent(LLVMGetUser(use)));
      if (user)
        PUSH(graph->ir->scratch, reached, user);
    }
  }
}

// The climb is short: find_regions refuses regions that nest too deep.
static Region *outermost(Region *region) {
  while (region->parent)
    region = region->parent;
  return region;
}

// Walks backwards from `reached` to the header. Inner regions exist already and are taken whole.
// Until all are found, `depth` counts the levels of regions within.
static void grow_region(Graph *graph, Node *header, Nodes *reached) {
  Region *region = NEW(graph->ir->scratch, Region);
  region->header = header;
  claim(graph, region, header, reached);
  while (reached->count) {
    Node *node = POP(reached);
    Region *inner = node->region ? outermost(node->region) : NULL;
    if (inner == region)
      continue;
    if (inner) {
      inner->parent = region;
      region->depth = MAX(region->depth, inner->depth + 1);
      node = inner->header;
    } else {
      claim(graph, region, node, reached);
    }
    FOR_EACH (edge, &node->in)
      PUSH(graph->ir->scratch, reached, (*edge)->from);
  }
  check_construct_depth(graph->ir, region->depth);
}

void find_regions(Graph *graph) {
  Arena *scratch = graph->ir->scratch;
  Nodes reached = {0};
  for (size_t i = graph->order.count - 1; i > 0; i--) {
    Node *node = graph->order.items[i];
    FOR_EACH (edge, &node->in)
      if (is_back_edge(*edge))
        PUSH(scratch, &reached, (*edge)->from);
    if (reached.count)
      grow_region(graph, node, &reached);
  }
  FOR_EACH (node, &graph->order)
    PUSH(scratch, &reached, *node);
  grow_region(graph, graph->entry, &reached);

  FOR_EACH (node, &graph->order) {
    Region *region = (*node)->region;
    region->depth = region->parent ? region->parent->depth + 1 : 0;
  }
  for (size_t i = graph->order.count - 1; i > 0; i--)
    graph->order.items[i]->dominator->is_convergent |= graph->order.items[i]->is_convergent;
}

// ---- Stripping ---------------------------------------------------------------------------------

static void drop_bundles(Ir *ir, Value call) {
  Value plain = accessor_without_bundles(call);
  build_before(ir, call);
  LLVMInsertIntoBuilder(ir->builder, plain);
  replace_instruction(ir, call, plain);
}

void strip_convergence(Graph *graph) {
  Values users = {0};
  FOR_EACH (token, &graph->tokens)
    FOR_EACH_USE (use, *token)
      if (!is_token(LLVMGetUser(use)))
        PUSH(graph->ir->scratch, &users, LLVMGetUser(use));
  FOR_EACH (user, &users)
    drop_bundles(graph->ir, *user);
  FOR_EACH (token, &graph->tokens)
    replace_instruction(graph->ir, *token, LLVMConstNull(type_of(*token)));
}

// ---- Describing --------------------------------------------------------------------------------

typedef struct {
  Graph graph;
  Text *text;
  Map positions;  // of the blocks in the function, which stand in for missing names
  Nodes *members; // by the rank of a region's header: its nodes, and its inner regions' headers
} Description;

static void describe_block(Description *description, const Node *node) {
  Arena *arena = description->graph.ir->arena;
  Slice name = name_of(LLVMBasicBlockAsValue(node->block));
  if (name.length)
    text_format(arena, description->text, " %%%.*s", SLICE_FORMAT(name));
  else
    text_format(arena, description->text, " #%u",
                (unsigned)map_get(&description->positions, KEY(node->block)).number);
}

static void describe_region(Description *description, const Region *region) {
  Arena *arena = description->graph.ir->arena;
  Text *text = description->text;
  const Nodes *members = &description->members[region->header->rank];
  if (region->parent)
    text_format(arena, text, "%*sloop", 2 * (int)region->depth, "");
  else
    text_format(arena, text, "function @%.*s", SLICE_FORMAT(name_of(description->graph.function)));
  text_format(arena, text, "%s:", region->token ? " with token" : "");
  describe_block(description, region->header);
  FOR_EACH (member, members)
    if ((*member)->region == region)
      describe_block(description, *member);
  text_append(arena, text, "\n", 1);
  FOR_EACH (member, members)
    if ((*member)->region != region)
      describe_region(description, (*member)->region);
}

void describe_convergence(Program *program) {
  Ir *ir = program->ir;
  Value function = ir->function;
  Text *text = &program->text;
  Description description = {.graph = read_graph(ir, function), .text = text};
  Graph *graph = &description.graph;
  find_regions(graph);
  uint64_t position = 0;
  FOR_EACH_BLOCK (block, function)
    map_put_number(ir->scratch, &description.positions, KEY(block), position++);
  description.members = NEW_ARRAY(ir->scratch, Nodes, graph->order.count + 1);
  FOR_EACH (node, &graph->order)
    if (*node != graph->entry)
      PUSH(ir->scratch, &description.members[region_around(*node)->header->rank], *node);
  describe_region(&description, graph->entry->region);
}
