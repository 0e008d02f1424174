// From batches to dicts of NumPy arrays.
#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "column/column.h"
#include "python/strings.h"

namespace rowcast::python {

namespace nb = nanobind;

/// The strings of a whole read, made a stretch at a time so that its text is never all in memory.
class TextColumns {
 public:
  explicit TextColumns(StringMaker& maker) : maker_(maker) {}

  /// A TextSink. Needs the GIL.
  void add(std::span<const ColumnBatch> text, bool first);
  Strings take(size_t output) {
    return output >= columns_.size() ? Strings() : std::move(columns_[output]);
  }

 private:
  StringMaker& maker_;
  std::vector<Strings> columns_;
};

/// Turns batches with these outputs into dicts. Needs the GIL.
class BatchMaker {
 public:
  explicit BatchMaker(const std::vector<Output>& outputs);

  /// Makes an array, a Ragged or a Sparse for each output. Numbers are not copied. `text` holds the
  /// strings of the columns that went to a TextSink.
  nb::dict make(ColumnBatch batch, StringMaker& maker, TextColumns* text = nullptr) const;

 private:
  /// `strings` has any that were made already.
  nb::object array_of(ColumnData& column, size_t rows, StringMaker& maker,
                      Strings strings = {}) const;

  std::vector<nb::str> names_;
  nb::dict blank_;  ///< Has every key. Copying it is quicker than inserting them.
  nb::object ragged_;
  nb::object sparse_;
};

/// The members of rowcast._outputs.Output, for each output.
nb::list describe(const std::vector<Output>& outputs);

}  // namespace rowcast::python
