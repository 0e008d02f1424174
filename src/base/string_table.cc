#include "base/string_table.h"

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace rowcast {

StringTable::Slot& StringTable::slot_of(std::string_view text, uint64_t hash) {
  for (size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.number == kAbsent) slot.upper_hash = hash >> 32;
    if (slot.number == kAbsent || (slot.upper_hash == hash >> 32 && strings_[slot.number] == text))
      return slot;
  }
}

uint32_t StringTable::insert(std::string_view text, uint64_t hash) {
  if (2 * strings_.size() >= slots_.size()) make_slots(2 * slots_.size());
  Slot& slot = slot_of(text, hash);
  if (slot.number != kAbsent) return slot.number;
  if (strings_.size() == kAbsent) throw std::length_error("over 4 billion distinct values");
  strings_.push_back(storage_.copy(text));
  return slot.number = static_cast<uint32_t>(strings_.size() - 1);
}

void StringTable::make_slots(size_t count) {
  memory_ = Buffer(count * sizeof(Slot));
  slots_ = {reinterpret_cast<Slot*>(memory_.data()), count};
  std::ranges::uninitialized_fill(slots_, Slot());
  for (uint32_t number = 0; number < strings_.size(); ++number)
    slot_of(strings_[number], fingerprint(strings_[number])).number = number;
}

}  // namespace rowcast
