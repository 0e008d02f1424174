// Columns through Arrow's C data interface. Numbers and text are not copied.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "column/column.h"

namespace rowcast {

// The interface's three structures, whose layouts Arrow's specification fixes.
struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

/// A stream of one structure. It may be made any number of times, and keeps the memory alive.
ArrowArrayStream export_table(ColumnData table);

}  // namespace rowcast
