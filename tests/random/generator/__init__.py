"""A seeded generator of LLVM IR programs that have exactly one right answer.

A program is a chain of steps. Each takes a value, applies an operation and stores the result in the
output. No step makes poison or undefined behaviour, every NaN is replaced by one quiet NaN at once,
and where LLVM or OpenCL leaves a choice open, nothing that shows the choice is stored.
"""
