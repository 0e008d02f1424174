#include "decode/convert/scatter.h"

#include <algorithm>
#include <cstring>

namespace rowcast {
namespace {

// Transposes four columns, four rows at a time. Returns how many rows it did.
size_t transpose_words(const uint32_t* from, size_t width, size_t rows, uint32_t* const* out) {
  using Four __attribute__((vector_size(16))) = uint32_t;
  size_t row = 0;
  for (; row + 4 <= rows; row += 4) {
    Four in[4];
    for (size_t i = 0; i < 4; ++i) std::memcpy(&in[i], from + (row + i) * width, sizeof(Four));
    const Four low01 = __builtin_shufflevector(in[0], in[1], 0, 4, 1, 5);
    const Four low23 = __builtin_shufflevector(in[2], in[3], 0, 4, 1, 5);
    const Four high01 = __builtin_shufflevector(in[0], in[1], 2, 6, 3, 7);
    const Four high23 = __builtin_shufflevector(in[2], in[3], 2, 6, 3, 7);
    const Four columns[4] = {__builtin_shufflevector(low01, low23, 0, 1, 4, 5),
                             __builtin_shufflevector(low01, low23, 2, 3, 6, 7),
                             __builtin_shufflevector(high01, high23, 0, 1, 4, 5),
                             __builtin_shufflevector(high01, high23, 2, 3, 6, 7)};
    for (size_t i = 0; i < 4; ++i) std::memcpy(out[i] + row, &columns[i], sizeof(Four));
  }
  return row;
}

// The same for 64-bit values, two rows at a time.
size_t transpose_words(const uint64_t* from, size_t width, size_t rows, uint64_t* const* out) {
  using Two __attribute__((vector_size(16))) = uint64_t;
  size_t row = 0;
  for (; row + 2 <= rows; row += 2) {
    Two in[2][2];
    for (size_t i = 0; i < 2; ++i) {
      std::memcpy(in[i], from + (row + i) * width, sizeof in[i]);
      __builtin_prefetch(from + (row + i) * width + 16);
    }
    for (size_t i = 0; i < 2; ++i) {
      const Two left = __builtin_shufflevector(in[0][i], in[1][i], 0, 2);
      const Two right = __builtin_shufflevector(in[0][i], in[1][i], 1, 3);
      std::memcpy(out[2 * i] + row, &left, sizeof left);
      std::memcpy(out[2 * i + 1] + row, &right, sizeof right);
    }
  }
  return row;
}

template <class T>
void scatter_as(const void* values, size_t rows, const Group& group, std::span<char* const> arrays,
                size_t first_row) {
  const size_t width = group.width;
  const auto start_of = [&](size_t column) {
    return reinterpret_cast<T*>(arrays[group.fields[column]]) + first_row;
  };
  for (size_t first = 0; first < width; first += 4) {
    for (size_t later = first + 12; later < std::min(first + 16, width); ++later) {
      for (size_t row = 0; row < rows; row += 64 / sizeof(T))
        __builtin_prefetch(start_of(later) + row, 1);
      __builtin_prefetch(start_of(later) + rows - 1, 1);
    }
    const T* from = static_cast<const T*>(values) + first;
    const size_t count = std::min<size_t>(4, width - first);
    T* out[4] = {};
    for (size_t i = 0; i < count; ++i) out[i] = start_of(first + i);
    size_t done = 0;
    if constexpr (sizeof(T) >= 4) done = count == 4 ? transpose_words(from, width, rows, out) : 0;
    for (size_t i = 0; i < count; ++i) {
      for (size_t row = done; row < rows; ++row) out[i][row] = from[row * width + i];
    }
  }
}

}  // namespace

void scatter(const void* values, size_t rows, const Group& group, std::span<char* const> arrays,
             size_t first_row) {
  const size_t size = size_of(group.field->dtype);
  const auto scatter_values = size == 8   ? scatter_as<uint64_t>
                              : size == 4 ? scatter_as<uint32_t>
                              : size == 2 ? scatter_as<uint16_t>
                                          : scatter_as<uint8_t>;
  scatter_values(values, rows, group, arrays, first_row);
}

}  // namespace rowcast
