// OpenCL rounds to nearest even and keeps NaNs, infinities and the sign of zero. Vulkan does so
// only under execution modes, which a device may lack.
#include "front/front.h"
#include "launch/binder.h"
#include "llvm/metadata.h"

static const struct {
  Feature first; // for 16 bits
  SpvExecutionMode mode;
} modes[] = {{FEATURE_RTE_16, SpvExecutionModeRoundingModeRTE},
             {FEATURE_DENORMALS_16, SpvExecutionModeDenormPreserve},
             {FEATURE_FLUSH_16, SpvExecutionModeDenormFlushToZero}};

// The source's own modes come first, and then the earlier row.
static bool is_decided(const EntryPoint *entry, SpvExecutionMode mode, unsigned width) {
  FOR_EACH (listed, &entry->listed_modes) {
    const FloatControl *control = float_control_of_mode(listed->mode);
    if (control && control->decoration == float_control_of_mode(mode)->decoration &&
        node_number(listed->operands, 0, 0) == width)
      return true;
  }
  return false;
}

static void add_modes(Program *program, EntryPoint *entry, unsigned widths) {
  Ir *ir = program->ir;
  for (size_t row = 0; row < COUNT_OF(modes); row++) {
    for (unsigned step = 0, width = 16; width <= 64; step++, width *= 2) {
      if (!(widths & width) || !target_has(program->target, modes[row].first + step) ||
          is_decided(entry, modes[row].mode, width))
        continue;
      ListedMode listed = {modes[row].mode};
      PUSH(ir->arena, &listed.operands, constant_i32(ir, width));
      PUSH(ir->arena, &entry->listed_modes, listed);
    }
  }
}

void choose_float_modes(Program *program) {
  Ir *ir = program->ir;
  unsigned used = 0, preserved = 0;
  FOR_EACH_FUNCTION (function, ir->module) {
    FOR_EACH_BLOCK (block, function) {
      FOR_EACH_INSTRUCTION (instruction, block) {
        Type lane = lane_type(type_of(instruction));
        used |= is_float(lane) ? lane_bits(ir, lane) : 0;
        preserved |= preserved_widths(ir, instruction);
      }
    }
  }
  FOR_EACH_FUNCTION (function, ir->module) {
    EntryPoint *entry = entry_point_of(&program->interface, function);
    if (!entry)
      continue;
    add_modes(program, entry, used);
    entry->preserved_widths = target_has(program->target, FEATURE_SPECIAL_FLOATS) ? preserved : 0;
  }
}
