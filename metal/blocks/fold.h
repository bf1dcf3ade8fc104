// Reductions along one axis. There are four ways to split the work:
//
//   rows            the axis is the one nearest in memory; lanes take alternate packs of a chunk
//   columns         another axis is nearer; a thread keeps a pack of columns and walks down them
//   rows_serial     as rows, one thread for each chunk, in loops that a CPU vectorises
//   columns_serial  as columns, one thread for each wide block, likewise
//
// A long axis is cut into chunks, whose results a later launch folds again. So no threadgroup waits
// for another, and the order of the arithmetic depends only on the shape.
#pragma once

#include "fold_columns.h"
#include "fold_rows.h"

#define MK_FOLD_AS(name, Op)                           \
  MK_KERNEL(name "_rows", fold_rows<Op>)               \
  MK_KERNEL(name "_rows_serial", fold_rows_serial<Op>) \
  MK_KERNEL(name "_columns", fold_columns<Op>)         \
  MK_KERNEL(name "_columns_serial", fold_columns_serial<Op>)
#define MK_FOLD(op, Op, name, T) MK_FOLD_AS(op "_" name, Op<T>)
