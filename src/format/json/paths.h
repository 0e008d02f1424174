// Compiles a plan's columns into a tree of JSON paths, which says what to do with each value.
//
// A column name is ambiguous: a dot or a bracket may be a step, or part of a key. Each node
// therefore stands for every name that could lead to its value, and a record is read once, with no
// backtracking.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "decode/found_cells.h"

namespace rowcast {

/// The most dots in one path. They are limited because the text between any two may be a key.
inline constexpr ptrdiff_t kMostDots = 32;

class JsonPaths {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  /// Where a value goes: a cell in the record's row or, if `list` is set, the last item of that
  /// ItemList.
  struct Target {
    uint32_t list = kNone;
    uint32_t column = kNone;
  };

  /// One field's use of a value.
  struct Taker {
    enum class Role : uint8_t {
      value,
      json,
      marker,
      pairs,
      list,
      one_or_many,  ///< An array, or a scalar that is read as a list of one.
    };

    Role role = Role::value;
    Target target;
    uint32_t items = kNone;  ///< The ItemList for an array's items, or for pairs.
    bool holds_words = false;
    bool has_nulls = false;
  };

  struct Node {
    /// Whether the node only stores one scalar, for a single taker.
    [[nodiscard]] bool is_plain() const { return plain.column != kNone; }

    Target plain;
    uint8_t nestings = 0;  ///< The Nesting bits that the value may have.
    bool has_keys = false;
    bool is_whole = false;         ///< No key inside the value counts as unsampled.
    bool needs_list = false;       ///< A path has `[]` here, but its field has no List for it.
    bool has_plain_items = false;  ///< The items are scalars, and only one List takes them.
    bool takes_strings = false;
    std::vector<Taker> takers;
    std::vector<Taker> lists;  ///< The takers that take an array's items.
    uint32_t items = kNone;    ///< The node for the items that are not in `indexed`.

    /// The position and node of each item that a path names, in ascending order.
    std::vector<std::pair<uint32_t, uint32_t>> indexed;
  };

  struct Key {
    uint64_t start = 0;  ///< Its first eight bytes.
    std::string_view text;
    uint32_t parent = kNone;  ///< The node of its object.
    uint32_t node = kNone;
    Target plain;  ///< A copy of the node's.
    /// The key as JSON writes it, with its quotes and colon, and a mask of those bytes. The
    /// defaults never match, and remain if the key needs escapes or exceeds 16 bytes.
    __uint128_t written = 1;
    __uint128_t mask = 0;

    [[nodiscard]] bool is_at(const char* member) const {
      __uint128_t bytes = 0;
      std::memcpy(&bytes, member, sizeof bytes);
      return (bytes & mask) == written;
    }
  };

  /// Compiles the plan's paths, and adds a cell for each field that cannot share its column's cell.
  static void prepare(Plan& plan);

  /// Returns null if no path wants the key. It reads eight bytes of `key`, whatever its size.
  [[nodiscard]] const Key* find(uint32_t parent, std::string_view key) const {
    const uint64_t start = first_bytes(key.data(), key.size());
    for (size_t at = place_of(parent, key, start);; ++at) {
      const Key& slot = slots_[at & (slots_.size() - 1)];
      if (slot.parent == kNone) return nullptr;
      if (slot.start == start && slot.text.size() == key.size() && slot.parent == parent &&
          (key.size() <= sizeof start || slot.text == key))
        return &slot;
    }
  }

  [[nodiscard]] std::span<const Key> slots() const { return slots_; }

  std::vector<Node> nodes;         ///< Node 0 is the record itself.
  std::vector<uint8_t> has_lists;  ///< For each ItemList, whether its items are lists.
  ColumnNumbers bracketed;         ///< The cells whose names have brackets.
  /// Set if any name has brackets: the same paths, with brackets read only as parts of keys.
  std::unique_ptr<JsonPaths> literal;

 private:
  class Compiler;

  static uint64_t first_bytes(const char* text, size_t size) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, text, sizeof bytes);
    const size_t kept = std::min(size, sizeof bytes);
    return bytes & ~(UINT64_MAX << 4 * kept << 4 * kept);
  }

  static size_t place_of(uint32_t parent, std::string_view key, uint64_t start) {
    constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
    uint64_t hash = (start + parent) * kOdd;
    for (size_t at = sizeof start; at < key.size(); at += sizeof start)
      hash = ((hash ^ hash >> 32) +
              first_bytes(key.data() + std::min(at, key.size() - sizeof start), sizeof start)) *
             kOdd;
    return (hash ^ hash >> 32) * kOdd >> 32;
  }

  std::vector<Key> slots_;
};

}  // namespace rowcast
