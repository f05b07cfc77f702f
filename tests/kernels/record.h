// Lets a kernel record values for test_kernels.py to compare. A slot holds a value of up to 32
// bytes and its source line, and each work-item has slots of its own.
#pragma OPENCL FP_CONTRACT OFF

enum { SLOT_BYTES = 64, LINE_OFFSET = 32, SLOTS_PER_ITEM = 128 };

#define BEGIN() global uchar *slot = out + get_global_id(0) * SLOTS_PER_ITEM * SLOT_BYTES
#define RECORD(value)                                                                              \
  (store(slot, value), *(global uint *)(slot + LINE_OFFSET) = __LINE__, slot += SLOT_BYTES)

// A value that the compiler can't know, and that differs between work-items.
#define INPUT(type, index)                                                                         \
  (((global const type *)in)[(get_global_id(0) + (index)) % (1024 / sizeof(type))])
// The same, between -8 and 8.
#define INPUT_FLOAT(index) (INPUT(short, index) / 4096.0f)
#define INPUT_FLOAT4(index) (convert_float4(INPUT(short4, index)) / 4096.0f)

#define DEFINE_STORE(type)                                                                         \
  static inline __attribute__((overloadable)) void store(global uchar *slot, type value) {         \
    *(global type *)slot = value;                                                                  \
  }
#define DEFINE_STORES(type) DEFINE_STORE(type) DEFINE_STORE(type##2) DEFINE_STORE(type##4)

// clang-format off
DEFINE_STORES(char) DEFINE_STORES(uchar) DEFINE_STORES(short) DEFINE_STORES(ushort)
DEFINE_STORES(int) DEFINE_STORES(uint) DEFINE_STORES(long) DEFINE_STORES(ulong)
DEFINE_STORES(float) DEFINE_STORES(double)
DEFINE_STORE(uchar16) DEFINE_STORE(short8) DEFINE_STORE(int8) DEFINE_STORE(float8)
