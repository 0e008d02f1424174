// Columns through Arrow's C data interface. Numbers are not copied, nor is text that stays
// in views.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "column/column.h"
#include "rowcast/c_api.h"

namespace rowcast {

// The struct of Arrow's C stream interface, whose specification fixes the layout.
struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

/// The Arrow type that a column is given as.
struct ArrowType {
  /// Text is exported as views if `has_views`, and otherwise as large strings. `requested` may
  /// choose another layout for text and lists, which changes no value. Throws std::invalid_argument
  /// if it has another number of columns.
  ArrowType(const ColumnData& column, bool has_views, const ArrowSchema* requested = nullptr,
            std::string_view own_name = "");

  std::string name;
  std::string format;
  std::vector<ArrowType> children;
};

ArrowSchema export_type(const ArrowType& type);
ArrowArray export_array(const ColumnData& column, const ArrowType& type);

/// `next` returns a struct column of that type for each batch, and nothing at the end. An exception
/// from it becomes the stream's error.
ArrowArrayStream export_stream(ArrowType type, std::function<std::optional<ColumnData>()> next);

}  // namespace rowcast
