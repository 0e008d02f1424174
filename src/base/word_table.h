// A vocabulary: an immutable list of words, numbered in order. A process holds one copy of each,
// however many schemas and iterators use it.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/text_key.h"

namespace rowcast {

class WordTable {
 public:
  using Shared = std::shared_ptr<const WordTable>;
  using Finder = Shared (*)(std::string_view key);
  static constexpr uint32_t kAbsent = UINT32_MAX;

  /// An object that is built once from the words, such as a tokenizer. The table owns it.
  struct Attachment {
    virtual ~Attachment() = default;
  };

  class Builder {
   public:
    /// Throws std::invalid_argument past the limit on a vocabulary's size.
    void add(std::string_view word);
    Shared finish() &&;

   private:
    GrowingBuffer text_;
    GrowingBuffer ends_;
  };

  /// A word for each line of a vocabulary file, whatever its line ends and byte order mark.
  static Shared of_lines(std::string_view text);
  /// Rebuilds a table from the bytes of `packed`. Throws std::invalid_argument if they are damaged.
  static Shared unpack(std::string_view packed);
  /// The table with this key, or null if nothing holds one.
  static Shared held(std::string_view key);
  /// Makes `held` ask `finder` first. The op library has its own copy of this code, and uses this
  /// to find the Python module's tables.
  static void also_find_with(Finder finder);

  WordTable(const WordTable&) = delete;
  WordTable& operator=(const WordTable&) = delete;
  ~WordTable() { delete attachment_.load(); }

  /// Sets the attachment, unless the table already has one.
  void attach(std::unique_ptr<Attachment> made) const;
  [[nodiscard]] const Attachment* attachment() const { return attachment_; }

  [[nodiscard]] uint32_t find(std::string_view word, uint64_t hash) const {
    return slots_[slot_of(word, hash)].number;
  }
  void prefetch(uint64_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }

  [[nodiscard]] size_t size() const { return size_; }
  std::string_view operator[](size_t number) const {
    const uint32_t start = number == 0 ? 0 : end_of(number - 1);
    return {packed().data() + start, end_of(number) - start};
  }
  /// The first word that occurs twice, if any.
  [[nodiscard]] std::optional<std::string_view> repeated() const { return repeated_; }
  /// A fingerprint of the words, in hexadecimal.
  [[nodiscard]] const std::string& key() const { return key_; }
  /// The words' bytes, then each word's end offset, then the word count. The numbers have 32 bits.
  /// SavedModels store this format.
  [[nodiscard]] std::string_view packed() const { return packed_.bytes(); }

 private:
  // A word of up to eight bytes is stored in its slot, so most look-ups touch one cache line.
  struct Slot {
    uint64_t bits = 0;
    uint32_t length = 0;
    uint32_t number = kAbsent;
  };

  WordTable(GrowingBuffer packed, size_t size, std::string key);

  static uint64_t bits_of(std::string_view word, uint64_t hash) {
    const size_t size = word.size();
    if (size > 8 || size == 0) return hash;
    const auto byte = [&](size_t at) -> uint64_t { return static_cast<uint8_t>(word[at]); };
    if (size < 4) return byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16;
    uint32_t first = 0;
    uint32_t last = 0;
    std::memcpy(&first, word.data(), 4);
    std::memcpy(&last, word.data() + size - 4, 4);
    return first | uint64_t{last} << 32;
  }

  [[nodiscard]] uint32_t end_of(size_t number) const {
    uint32_t end = 0;
    std::memcpy(&end, ends_ + number * sizeof end, sizeof end);
    return end;
  }

  [[nodiscard]] size_t slot_of(std::string_view word, uint64_t hash) const {
    const uint64_t bits = bits_of(word, hash);
    const size_t mask = slots_.size() - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
      const Slot& slot = slots_[at];
      if (slot.number == kAbsent) return at;
      if (slot.bits == bits && slot.length == word.size() &&
          (word.size() <= 8 || (*this)[slot.number] == word))
        return at;
    }
  }

  GrowingBuffer packed_;
  size_t size_;
  const char* ends_;
  std::string key_;
  std::optional<std::string_view> repeated_;
  Buffer memory_;  ///< Backs `slots_`. A Buffer has huge pages, which suit random access.
  std::span<Slot> slots_;
  mutable std::atomic<const Attachment*> attachment_ = nullptr;
};

}  // namespace rowcast
