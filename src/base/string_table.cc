#include "base/string_table.h"

#include <farmhash.h>

#include <stdexcept>

namespace rowcast {

uint64_t fingerprint(std::string_view text) {
  return util::Fingerprint64(text.data(), text.size());
}

uint32_t StringTable::insert(std::string_view text, uint64_t hash) {
  if (const uint32_t known = find(text, hash); known != kAbsent) return known;
  if (strings_.size() == kAbsent) throw std::length_error("over 4 billion distinct values");
  const auto number = static_cast<uint32_t>(strings_.size());
  if (2 * strings_.size() >= slots_.size()) {
    slots_.assign(2 * slots_.size(), Slot());
    for (uint32_t old = 0; old < number; ++old) place(old, fingerprint(strings_[old]));
  }
  strings_.push_back(storage_.copy(text));
  place(number, hash);
  return number;
}

void StringTable::place(uint32_t number, uint64_t hash) {
  const std::string_view text = strings_[number];
  slots_[slot_of(text, hash)] = {key_of(text, hash), static_cast<uint32_t>(text.size()), number};
}

}  // namespace rowcast
