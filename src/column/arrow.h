// Columns through Arrow's C data interface. Numbers are not copied, nor is text that stays
// in views.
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

/// The Arrow type that a column is given as.
struct ArrowType {
  /// Text is views, or else large strings. Of `requested`, it takes the form of text and of lists,
  /// which changes no value. Throws std::invalid_argument if that has other columns.
  ArrowType(const ColumnData& column, bool has_views, const ArrowSchema* requested = nullptr,
            std::string_view own_name = "");

  std::string name;
  std::string format;
  std::vector<ArrowType> children;
};

ArrowSchema export_type(const ArrowType& type);

/// `next` gives structures of that type, and then nothing. What it throws is the stream's error.
ArrowArrayStream export_stream(ArrowType type, std::function<std::optional<ColumnData>()> next);

}  // namespace rowcast
