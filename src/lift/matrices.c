// Matrices, which are arrays of their columns.
#include "lift/budget.h"
#include "lift/handlers.h"

// A vector is one column, or else one row.
typedef struct {
  unsigned rows, columns;
  Value *elements; // column by column
} Matrix;

static Matrix empty_matrix(Lifter *lifter, unsigned rows, unsigned columns) {
  spend(lifter, (uint64_t)rows * columns);
  return (Matrix){rows, columns, NEW_ARRAY(lifter->ir->scratch, Value, (size_t)rows * columns)};
}

static Value *element(Matrix matrix, unsigned row, unsigned column) {
  return &matrix.elements[(size_t)column * matrix.rows + row];
}

static Matrix transposed(Lifter *lifter, Matrix matrix) {
  Matrix result = empty_matrix(lifter, matrix.columns, matrix.rows);
  for (unsigned i = 0; i < matrix.rows; i++)
    for (unsigned j = 0; j < matrix.columns; j++)
      *element(result, j, i) = *element(matrix, i, j);
  return result;
}

static const TypeInfo *column_type(Lifter *lifter, const TypeInfo *type) {
  const TypeInfo *column = type->opcode == SpvOpTypeMatrix ? type->element : type;
  expect(lifter, column->opcode == SpvOpTypeVector && column->element->opcode == SpvOpTypeFloat,
         "the instruction works on matrices and vectors of floats");
  return column;
}

static Matrix matrix_at(Lifter *lifter, uint32_t index) {
  const TypeInfo *type = type_at(lifter, index), *column = column_type(lifter, type);
  expect(lifter, column->element->llvm == column_type(lifter, result_type(lifter))->element->llvm,
         "%%%u has the wrong type", word_at(lifter, index));
  Value whole = value_at(lifter, index);
  Matrix matrix = empty_matrix(lifter, column->count, type == column ? 1 : type->count);
  for (unsigned j = 0; j < matrix.columns; j++) {
    Value vector = type == column ? whole : build_member(lifter->ir, whole, j);
    for (unsigned i = 0; i < matrix.rows; i++)
      *element(matrix, i, j) = build_lane(lifter->ir, vector, i);
  }
  return matrix;
}

static Value as_result(Lifter *lifter, Matrix matrix) {
  const TypeInfo *type = result_type(lifter), *column = column_type(lifter, type);
  expect(lifter,
         matrix.rows == column->count && matrix.columns == (type == column ? 1 : type->count),
         "the result's type doesn't suit the operands");
  Value *columns = NEW_ARRAY(lifter->ir->scratch, Value, matrix.columns);
  for (unsigned j = 0; j < matrix.columns; j++)
    columns[j] = build_vector(lifter->ir, column->llvm, element(matrix, 0, j));
  return type == column ? columns[0] : build_members(lifter, type, columns);
}

static Matrix product(Lifter *lifter, Matrix left, Matrix right) {
  Ir *ir = lifter->ir;
  expect(lifter, left.columns == right.rows, "the operands' shapes don't suit each other");
  Matrix result = empty_matrix(lifter, left.rows, right.columns);
  spend(lifter, (uint64_t)left.rows * left.columns * right.columns / 2);
  for (unsigned j = 0; j < result.columns; j++) {
    for (unsigned i = 0; i < result.rows; i++) {
      Value *sum = element(result, i, j);
      for (unsigned k = 0; k < left.columns; k++) {
        Value term = build(ir, LLVMFMul, *element(left, i, k), *element(right, k, j));
        *sum = k ? build(ir, LLVMFAdd, *sum, term) : term;
      }
    }
  }
  return result;
}

static Matrix scaled(Lifter *lifter, Matrix matrix) {
  Value factor = typed_at(lifter, 1, type_of(matrix.elements[0]));
  for (size_t i = 0; i < (size_t)matrix.rows * matrix.columns; i++)
    matrix.elements[i] = build(lifter->ir, LLVMFMul, matrix.elements[i], factor);
  return matrix;
}

Value lift_matrix_operation(Lifter *lifter) {
  if (result_type(lifter)->handle) // a cooperative matrix
    return lift_operation(lifter);
  Matrix first = matrix_at(lifter, 0);
  switch (lifter->at->opcode) {
  case SpvOpTranspose:
    return as_result(lifter, transposed(lifter, first));
  case SpvOpMatrixTimesScalar:
    return as_result(lifter, scaled(lifter, first));
  case SpvOpVectorTimesMatrix:
    return as_result(lifter, product(lifter, transposed(lifter, matrix_at(lifter, 1)), first));
  case SpvOpOuterProduct:
    return as_result(lifter, product(lifter, first, transposed(lifter, matrix_at(lifter, 1))));
  default:
    return as_result(lifter, product(lifter, first, matrix_at(lifter, 1)));
  }
}
