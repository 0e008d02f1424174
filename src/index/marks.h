// What the index stores of a choice of rows: a few bits for each record.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace rowcast {

/// Which marks are stored, in their stored order. Each is a *plane*: a bit for every record of a
/// segment, padded to whole words.
struct Marking {
  bool filters = false;      ///< Whether the record is kept.
  bool groups = false;       ///< Whether it starts a group.
  bool splits = false;       ///< Whether it, or the group that it starts, is in the split.
  uint8_t stratum_bits = 0;  ///< Planes for the number of the sampling that takes it.
  /// The rows are packed rows. The one plane marks the documents that are packed, and is followed
  /// by each block's count of rows, in 16 bits.
  bool packs = false;

  [[nodiscard]] size_t stored_planes() const {
    return size_t{filters} + size_t{groups} + size_t{splits} + stratum_bits;
  }
  /// The number of planes once they are unpacked into Marks.
  [[nodiscard]] size_t planes() const {
    return stored_planes() == 0 ? 0 : 1 + (groups ? 2 : stratum_bits);
  }
};

inline constexpr Marking kPackedMarking{.filters = true, .packs = true};

inline size_t words_for(size_t bits) { return (bits + 63) / 64; }

/// A view of planes in memory. The first marks the rows of an epoch: kept records, or the first
/// record of each group. With groups, kKept and kStarts follow; otherwise the stratum's bits do.
struct Marks {
  enum Plane : uint8_t { kRows, kKept, kStarts };

  [[nodiscard]] std::span<const uint64_t> plane(size_t number) const {
    return {words + number * stride, stride};
  }
  [[nodiscard]] bool has(size_t number, size_t record) const {
    return (plane(number)[record / 64] >> record % 64 & 1) != 0;
  }
  [[nodiscard]] size_t stratum_of(size_t record) const;
  /// Counts the rows among records [from, to).
  [[nodiscard]] uint64_t count(size_t from, size_t to) const;
  /// Counts only the rows of one stratum.
  [[nodiscard]] uint64_t count(size_t from, size_t to, size_t stratum) const;
  /// Appends each plane's bits for records [from, to), shifted to start at bit 0.
  void slice(size_t from, size_t to, std::vector<uint64_t>& out) const;

  Marking marking;
  const uint64_t* words = nullptr;
  size_t stride = 0;
};

/// Unpacks a payload into `storage`. Records after the first `most_kept` kept ones are dropped.
Marks unpack_marks(std::string_view payload, Marking marking, size_t records, uint64_t most_kept,
                   std::vector<uint64_t>& storage);

}  // namespace rowcast
