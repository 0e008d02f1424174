// A plan's columns as paths into JSON: for each value that a record may have, what to do with it.
//
// A name is ambiguous: any dot or bracket in it may be a step, or part of a key. So a node stands
// for every name that could have led to its value, and a record is read once, with no going back.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "decode/found_cells.h"

namespace rowcast {

/// In a path. Each stretch between two of them may be a key.
inline constexpr ptrdiff_t kMostDots = 32;

class JsonPaths {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  /// A cell of the record's own row or, if `list` is set, the last of an ItemList.
  struct Target {
    uint32_t list = kNone;
    uint32_t column = kNone;
  };

  /// A field's use of a value.
  struct Taker {
    enum class Role : uint8_t {
      value,
      json,
      marker,
      pairs,
      list,
      one_or_many,  ///< A list, or else its only item.
    };

    Role role = Role::value;
    Target target;
    uint32_t items = kNone;  ///< The ItemList for an array's items, or for pairs.
    bool holds_words = false;
    bool has_nulls = false;
  };

  struct Node {
    /// Whether all that it wants is one scalar, for its only taker.
    [[nodiscard]] bool is_plain() const { return plain.column != kNone; }

    Target plain;
    uint8_t nestings = 0;  ///< Those that the value may have.
    bool has_keys = false;
    bool is_whole = false;         ///< The value is accounted for, whatever keys it has.
    bool needs_list = false;       ///< A path has `[]` here, and its field no List for that.
    bool has_plain_items = false;  ///< One List takes them, and nothing else does.
    bool takes_strings = false;
    std::vector<Taker> takers;
    std::vector<Taker> lists;  ///< Those of them that take an array's items.
    uint32_t items = kNone;    ///< The node of each item that has none in `indexed`.

    std::vector<std::pair<uint32_t, uint32_t>> indexed;  ///< By position, in rising order.
  };

  struct Key {
    uint64_t start = 0;  ///< Its first eight bytes.
    std::string_view text;
    uint32_t parent = kNone;  ///< The node of its object.
    uint32_t node = kNone;
    Target plain;  ///< A copy of the node's.
    /// If they are this short: its bytes with both quotes and the colon, and which bits those are.
    __uint128_t written = 1;
    __uint128_t mask = 0;

    [[nodiscard]] bool is_at(const char* member) const {
      __uint128_t bytes = 0;
      std::memcpy(&bytes, member, sizeof bytes);
      return (bytes & mask) == written;
    }
  };

  /// Gives the plan its paths, and a cell for each field that cannot share its column's.
  static void prepare(Plan& plan);

  /// Null if it is not wanted. Eight bytes of `key` are read, whatever its size.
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

  std::vector<Node> nodes;         ///< The first is the record's.
  std::vector<uint8_t> has_lists;  ///< For each ItemList.
  ColumnNumbers bracketed;         ///< The cells whose names have brackets.
  /// If there are any: the same paths with brackets as parts of keys alone.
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
