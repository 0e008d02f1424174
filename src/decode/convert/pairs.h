// Splits a cell such as `3:0.5 7:1` into keys and values, and spreads those into a dense row.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "decode/found_cells.h"

namespace rowcast {

class PairSplitter {
 public:
  void clear() { count_ = 0; }

  /// Appends the pairs of `cell`, which must lie in `text` after its first byte. A bare key gets an
  /// empty value. Returns the first malformed item, if any. With `kernels`, the text must be
  /// padded.
  std::optional<std::string_view> append(const char* text, std::string_view cell,
                                         const Field& field, const Kernels* kernels);
  /// The same for an object that a format found. With `may_be_blank` it looks for a blank value,
  /// and returns that value's key.
  std::optional<std::string_view> append(const char* text, const CellList& found, Nested nested,
                                         bool may_be_blank);

  [[nodiscard]] size_t count() const { return count_; }
  Cells keys(const char* text) { return cells_of(keys_, text); }
  Cells values(const char* text) { return cells_of(values_, text); }

 private:
  Cells cells_of(CellList& list, const char* text) const {
    list.make_room(count_);
    return list.cells(text, count_);
  }
  void make_room(size_t more);
  /// The fast path. Returns false unless every item is a key and a value with nothing around them.
  bool append_regular(const char* text, std::string_view cell, char separator, char assign,
                      const Kernels& kernels);

  CellList keys_;
  CellList values_;
  size_t count_ = 0;
};

/// Widens integer keys to 64 bits. A negative key becomes UINT64_MAX, which is past any width.
void widen_keys(const char* keys, DType dtype, std::span<uint64_t> wide);

bool has_negative(const char* keys, size_t count, DType dtype);

/// The first of a dense row's keys that is past its width, or repeated.
std::optional<size_t> find_misplaced(std::span<const uint64_t> keys, uint32_t width);

/// Zeroes a row of `width` elements of `size` bytes, and puts each value at its key.
void spread_values(std::span<const uint64_t> keys, const char* values, size_t size, uint32_t width,
                   char* row);

}  // namespace rowcast
