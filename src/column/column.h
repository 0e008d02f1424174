// The in-memory form of all decoded values. NumPy, TensorFlow, Arrow and Batch get views of it.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/float16.h"
#include "column/text.h"
#include "rowcast/batch.h"

namespace rowcast {

/// An array in Arrow's layout, except that a bool takes a byte. Copies share their memory, and keep
/// it alive. (The public name `Column` is taken: it is a column of a file.)
struct ColumnData {
  enum class Layout : uint8_t { values, list, fixed_list, structure };

  template <class T>
  [[nodiscard]] std::span<const T> as() const {
    return {reinterpret_cast<const T*>(values.get()), length};
  }
  [[nodiscard]] Texts texts() const { return {as<TextView>(), text.get()}; }
  [[nodiscard]] const int64_t* offsets() const { return as<int64_t>().data(); }
  [[nodiscard]] bool is_null(size_t row) const {
    return validity && ((*validity)[row / 64] >> row % 64 & 1) == 0;
  }
  /// The innermost column under all levels of lists. For pairs, that is the keys.
  [[nodiscard]] const ColumnData& leaves() const {
    return children.empty() ? *this : children[0].leaves();
  }

  Layout layout = Layout::values;
  DType dtype = DType::float32;
  uint32_t width = 0;  ///< The items in each row of a fixed list.
  size_t length = 0;
  std::shared_ptr<char> values;  ///< Aligned elements, or a list's `length + 1` offsets.
  std::shared_ptr<const std::vector<uint64_t>> validity;  ///< Null if no row is null.
  std::shared_ptr<const TextStore> text;
  std::vector<ColumnData> children;
  std::shared_ptr<const std::vector<std::string>> names;  ///< The names of a structure's children.
  /// Arrow's format string if the values are dates or timestamps, and otherwise null.
  const char* arrow_type = nullptr;
};

/// Calls `use` with a column's innermost values, as a span of their own type or as Texts. For pairs
/// it passes the values, not the keys. A bool is a uint8_t.
template <class Use>
void with_elements(const ColumnData& column, Use use) {
  if (!column.children.empty()) return with_elements(column.children.back(), use);
  if (column.text) return use(column.texts());
  const auto call = [&]<class... Types>(std::tuple<Types...>*) {
    size_t index = 0;
    ((index++ == static_cast<size_t>(column.dtype) ? use(column.as<Types>()) : void()), ...);
  };
  using ByDType = std::tuple<Float16, float, double, int8_t, int16_t, int32_t, int64_t, uint8_t,
                             uint16_t, uint32_t, uint64_t, uint8_t>;
  call(static_cast<ByDType*>(nullptr));
}

template <class Elements>
using ElementOf = std::remove_cvref_t<decltype(std::declval<Elements>()[0])>;

/// Gives aligned memory that lives as long as the pointer does.
using Allocator = std::function<std::shared_ptr<char>(size_t bytes)>;

std::shared_ptr<char> allocate_from_pool(size_t bytes);
std::shared_ptr<char> share(Buffer buffer);
/// An allocator that cuts many small arrays from each block of `block_bytes`.
Allocator sharing_blocks(size_t block_bytes);

struct RowRange {
  /// As `first`, it asks for blank rows: zeros, empty lists and null text.
  static constexpr size_t kBlank = SIZE_MAX;

  size_t first;
  size_t count;
};

/// Returns these rows, in this order. A single aligned range shares the column's memory. With a
/// null allocator the column is overwritten in place, so no row may move to a later position.
ColumnData take(const ColumnData& column, std::span<const RowRange> ranges,
                const Allocator& allocate = allocate_from_pool);

/// Sets a bit in a bitmap that grows as needed.
inline void set_bit(std::vector<uint64_t>& bits, size_t at) {
  if (at / 64 >= bits.size()) bits.resize(at / 64 + 64);
  bits[at / 64] |= uint64_t{1} << at % 64;
}

/// ORs `more` into such a bitmap, starting at bit `at`.
void set_bits(std::vector<uint64_t>& bits, size_t at, std::span<const uint64_t> more);

/// Calls `use(at)` for each set bit.
template <class Use>
void for_each_bit(std::span<const uint64_t> bits, Use use) {
  for (size_t word = 0; word < bits.size(); ++word) {
    for (uint64_t left = bits[word]; left != 0; left &= left - 1)
      use(64 * word + std::countr_zero(left));
  }
}

/// Turns a bitmap of nulls into Arrow's validity bitmap. Returns null if `nulls` is empty.
std::shared_ptr<const std::vector<uint64_t>> validity_of(std::vector<uint64_t> nulls, size_t rows);

using Outputs = std::shared_ptr<const std::vector<Output>>;

inline size_t ragged_levels(const Output& output) {
  return output.ragged ? 1 + output.inner_levels : 0;
}
/// The number of elements in one row of an output, or of lists if the output is ragged.
size_t row_elements(const Output& output);
/// The bytes that one row takes while it is decoded. A ragged row holds only its lists' counts.
size_t row_bytes(const Output& output);

/// A column for each output. A ragged output of k columns has k x rows lists in column-major order,
/// as torchrec expects.
struct ColumnBatch {
  size_t rows = 0;
  Outputs outputs;
  std::vector<ColumnData> columns;
};

/// Some rows of a batch. Each output has an allocator, so that no column keeps another alive.
ColumnBatch slice(const ColumnBatch& batch, RowRange rows, std::span<const Allocator> allocators);

/// Wraps the columns as the public Batch.
Batch to_batch(const ColumnBatch& columns);

}  // namespace rowcast
