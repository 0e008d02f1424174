// A whole read as Arrow columns, through the C data interface. Numbers and long text are not
// copied.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "reader/whole.h"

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

struct TableColumn {
  std::string name;
  std::string format;
  size_t length = 0;
  size_t null_count = 0;
  std::vector<const void*> buffers;
  std::vector<std::shared_ptr<void>> memory;
  std::vector<std::shared_ptr<const TableColumn>> children;
};

/// A struct with a column for each field, by the schema or, if that is null, by inference.
std::shared_ptr<const TableColumn> read_table(const Inputs& inputs, const Schema* schema,
                                              Inference inference, const FileSetOptions& options,
                                              Remarks& remarks);

/// A stream of one array. It may be made any number of times, and keeps the memory alive.
ArrowArrayStream export_table(std::shared_ptr<const TableColumn> table);

}  // namespace rowcast
