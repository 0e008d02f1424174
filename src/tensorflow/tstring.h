// TensorFlow's string element, whose functions the C API does not export.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

namespace rowcast::tensorflow {

/// The low two bits of the first byte give the kind, and the size is stored above them.
class TString {
 public:
  [[nodiscard]] std::string_view view() const {
    const char* bytes = reinterpret_cast<const char*>(this);
    switch (words_[0] & 3) {
      case kSmall:
        return {bytes + 1, (words_[0] & 0xFF) >> 2};
      case kLarge:
        return {pointer_at(2), words_[0] >> 2};
      case kOffset:
        return {bytes + (words_[0] >> 32), (words_[0] & UINT32_MAX) >> 2};
      default:
        return {pointer_at(1), words_[0] >> 2};
    }
  }

  /// For an element that TensorFlow has just made, and that is still empty.
  void assign(std::string_view text) {
    if (text.empty()) return;
    char* data = reinterpret_cast<char*>(this) + 1;
    if (text.size() <= kSmallCapacity) {
      words_[0] = text.size() << 2 | kSmall;
    } else {
      const size_t capacity = text.size() | 15;
      data = static_cast<char*>(std::malloc(capacity + 1));
      if (data == nullptr) throw std::bad_alloc();
      words_[0] = text.size() << 2 | kLarge;
      words_[1] = capacity;
      std::memcpy(&words_[2], static_cast<const void*>(&data), sizeof data);
    }
    std::memcpy(data, text.data(), text.size());
    data[text.size()] = '\0';
  }

 private:
  static constexpr uint64_t kSmall = 0;
  static constexpr uint64_t kLarge = 1;
  static constexpr uint64_t kOffset = 2;
  static constexpr size_t kSmallCapacity = 22;

  [[nodiscard]] const char* pointer_at(size_t word) const {
    const char* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), &words_[word], sizeof pointer);
    return pointer;
  }

  uint64_t words_[3] = {};
};

}  // namespace rowcast::tensorflow
