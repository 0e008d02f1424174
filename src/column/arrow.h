// Columns through Arrow's C data interface. Numbers are not copied, nor is text that stays
// in views.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "column/column.h"
#include "rowcast/c_api.h"

namespace rowcast {

// Arrow's specification fixes its layout.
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
ArrowArray export_array(const ColumnData& column, const ArrowType& type);

/// `next` gives structures of that type, and then nothing. What it throws is the stream's error.
ArrowArrayStream export_stream(ArrowType type, std::function<std::optional<ColumnData>()> next);

}  // namespace rowcast
