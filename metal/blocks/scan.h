// Running totals along one axis, with the four work splits that fold.h describes.
//
// When the axis is cut into chunks, earlier launches have folded each chunk and scanned those
// results. `carries` holds them, laid out so that a job's offset finds the chunk before its own.
#pragma once

#include "scan_columns.h"
#include "scan_rows.h"
#include "totals.h"

#define MK_SCAN(op, Op, name, T)                                 \
  MK_KERNEL(op "_" name "_rows", scan_rows<Op<T>>)               \
  MK_KERNEL(op "_" name "_rows_serial", scan_rows_serial<Op<T>>) \
  MK_KERNEL(op "_" name "_columns", scan_columns<Op<T>>)         \
  MK_KERNEL(op "_" name "_columns_serial", scan_columns_serial<Op<T>>)
