#include "base/string_table.h"

#include <farmhash.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

namespace rowcast {

uint64_t fingerprint(std::string_view text) {
  return util::Fingerprint64(text.data(), text.size());
}

uint32_t StringTable::insert(std::string_view text, uint64_t hash) {
  if (const uint32_t known = find(text, hash); known != kAbsent) return known;
  if (strings_.size() == kAbsent) throw std::length_error("over 4 billion distinct values");
  const auto number = static_cast<uint32_t>(strings_.size());
  if (2 * strings_.size() >= slots_.size()) make_slots(2 * slots_.size());
  strings_.push_back(storage_.copy(text));
  place(number, hash);
  return number;
}

void StringTable::make_slots(size_t count) {
  memory_ = Buffer(count * sizeof(Slot));
  slots_ = {reinterpret_cast<Slot*>(memory_.data()), count};
  std::ranges::uninitialized_fill(slots_, Slot());
  std::array<uint64_t, 32> hashes{};
  for (size_t first = 0; first < strings_.size(); first += hashes.size()) {
    const size_t some = std::min(hashes.size(), strings_.size() - first);
    for (size_t i = 0; i < some; ++i) prefetch(hashes[i] = fingerprint(strings_[first + i]));
    for (size_t i = 0; i < some; ++i) place(static_cast<uint32_t>(first + i), hashes[i]);
  }
}

void StringTable::place(uint32_t number, uint64_t hash) {
  const std::string_view text = strings_[number];
  slots_[slot_of(text, hash)] = {key_of(text, hash), static_cast<uint32_t>(text.size()), number};
}

}  // namespace rowcast
