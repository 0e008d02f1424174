#include "column/text.h"

#include <string>

namespace rowcast {

TextStore::Room TextStore::allocate(size_t bytes) {
  constexpr size_t kLargestUsual = size_t{32} << 20;
  if (bytes == 0) return {};
  const std::scoped_lock lock(mutex_);
  if (blocks_.empty() || sizes_.back() + bytes + Arena::kSlack > blocks_.back().capacity()) {
    blocks_.emplace_back(std::max(bytes + Arena::kSlack, std::min(bytes_, kLargestUsual)));
    starts_.push_back(blocks_.back().data());
    sizes_.push_back(0);
  }
  const uint64_t offset = sizes_.back();
  sizes_.back() += static_cast<int64_t>(bytes);
  bytes_ += bytes;
  return {blocks_.back().data() + offset, (blocks_.size() - 1) | offset << 32};
}

TextView TextStore::add(std::string_view text) {
  const Room room = allocate(text.size() > TextView::kLongestInline ? text.size() : 0);
  if (room.start != nullptr) std::ranges::copy(text, room.start);
  const std::string padded = std::string(text).append(sizeof(TextView), '\0');
  TextView view{};
  view.set({padded.data(), text.size()});
  view.rest |= room.place;
  return view;
}

}  // namespace rowcast
