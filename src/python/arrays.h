// From batches to dicts of NumPy arrays.
#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "decode/batch_builder.h"
#include "python/strings.h"

namespace rowcast::python {

namespace nb = nanobind;

/// The strings of a whole read, made a stretch at a time so that its text is never all in memory.
class TextColumns {
 public:
  /// A TextSink. Needs the GIL.
  void add(const Batch& text, bool first);
  Strings take(size_t output) { return std::move(columns_[output]); }

 private:
  std::vector<Strings> columns_;
};

class BatchMaker {
 public:
  explicit BatchMaker(const std::vector<Output>& outputs);

  /// An array or a rowcast.Ragged for each output. Numbers are not copied. `text` has the strings
  /// of the arrays that are null.
  nb::dict make(Batch batch, TextColumns* text = nullptr) const;

 private:
  std::vector<nb::str> names_;
  nb::dict blank_;  ///< Copying its keys is quicker than inserting them.
  nb::object ragged_;
  nb::object sparse_;
};

/// (name, dtype, dims, ragged) for each output.
nb::list describe(const std::vector<Output>& outputs);

}  // namespace rowcast::python
