#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "rowcast/api.h"
#include "rowcast/schema.h"

namespace rowcast {

/// The name, type and shape of one array of a batch.
struct Output {
  std::string name;
  DType dtype = DType::float32;
  std::vector<size_t>
      dims;  ///< The shape of one row. Empty for a scalar, or a ragged list of one column.
  bool ragged = false;
  std::optional<DType> index_dtype;  ///< Set for sparse pairs, which are also ragged.

  size_t inner_levels = 0;        ///< How many ragged levels lie inside the outermost.
  std::vector<size_t> item_dims;  ///< The shape of each item of the innermost ragged list.
  bool operator==(const Output&) const = default;
};

/// Row-major values, 64-byte aligned. Copies share the memory and keep it alive.
struct Array {
  std::shared_ptr<void> data;
  size_t size = 0;  ///< Elements in `data`.
  /// Ragged only: rows + 1 offsets into `data`. A field of k columns has k * rows + 1, column by
  /// column.
  std::shared_ptr<int64_t> row_splits;
  std::shared_ptr<void> indices;  ///< Sparse only: one for each element of `data`.
  /// One array of offsets for each of Output::inner_levels, from the outermost. Each level's
  /// offsets count the next one's lists, and the last level's count items of `data`.
  std::vector<std::shared_ptr<int64_t>> inner_splits;
};

/// Decoded rows: an array for each field, in schema order, then "valid" under OnError::mask.
struct ROWCAST_API Batch {
  size_t rows = 0;
  std::shared_ptr<const std::vector<Output>> outputs;
  std::vector<Array> arrays;

  /// The position of an output in `outputs` and `arrays`.
  [[nodiscard]] size_t index_of(std::string_view name) const;

  /// An output's elements. `T` must match its dtype.
  template <class T>
  [[nodiscard]] std::span<const T> values(std::string_view name) const {
    const size_t index = index_of(name);
    const DType dtype = (*outputs)[index].dtype;
    const bool is_float = dtype == DType::float32 || dtype == DType::float64;
    if (sizeof(T) != size_of(dtype) || (std::is_arithmetic_v<T> && dtype != DType::float16 &&
                                        std::is_floating_point_v<T> != is_float)) {
      throw std::invalid_argument("the element type does not match " + std::string(name));
    }
    return {static_cast<const T*>(arrays[index].data.get()), arrays[index].size};
  }
};

}  // namespace rowcast
