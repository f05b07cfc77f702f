"""Seeded pointer programs without undefined behaviour, as OpenCL kernels and Vulkan shaders.

The generator runs each instruction as it writes it, on a model of memory as bytes, so it knows
where every pointer leads and what the program must compute. The compiler doesn't: indices, lengths
and conditions are *secrets*, which the program loads from its input.

  layouts    random types, and the model's bytes
  program    the text, variables, input and output of one program
  targets    the variables that kernels and shaders have, and the module around a program
  addresses  ways to compute a pointer to a given byte
  steps      what is done through the pointers
"""
