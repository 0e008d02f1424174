// A field's tokenizer: rowcast's own encoder where that can prove its ids, and else the user's.
//
// It is stored as a WordTable of one word, its description, so that a process holds it once and
// TensorFlow's graphs carry it as they do a vocabulary. The description is a tokenizer.json, or
// else "python:" and a fingerprint of an object that only Python has.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/word_table.h"
#include "tokens/encoder.h"

namespace rowcast {

/// This bit is set in an id whose label is kIgnoredLabel.
inline constexpr uint32_t kUnlabelled = uint32_t{1} << 31;
inline constexpr uint32_t kMostTokenIds = uint32_t{1} << 30;
inline constexpr int64_t kIgnoredLabel = -100;
inline constexpr std::string_view kLabelsName = "labels";

inline int64_t label_of(uint32_t id) {
  // Work in 32 bits, which compilers vectorise.
  const auto bits = static_cast<int32_t>(id);
  return bits < 0 ? int32_t{kIgnoredLabel} : bits & int32_t{kMostTokenIds - 1};
}

/// Any number of threads may use it at once. It takes no lock, so neither a forked child nor the op
/// library can find one held.
class Tokenizer : public WordTable::Attachment {
 public:
  struct Reply {
    std::vector<uint32_t> ids;
    std::string problem;  ///< Empty if there is none.
  };
  /// The user's tokenizer, which Python lends.
  struct Host {
    /// Returns one reply for every `width` cells. `option` is add_special_tokens or, for a chat,
    /// whether every token is labelled.
    std::function<std::vector<Reply>(const std::vector<std::string>& cells, size_t width,
                                     bool option)>
        encode;
    size_t front = 0;  ///< How many special tokens it puts before a text, and after it.
    size_t back = 0;
    std::shared_ptr<void> object;
  };
  /// An encoder and its cache, which go back to the tokenizer when this is dropped.
  using Lease = std::unique_ptr<Encoder, std::function<void(Encoder*)>>;

  /// The table's tokenizer, which lives as long as the table. Throws std::invalid_argument for JSON
  /// that is not understood.
  static const Tokenizer& of(const WordTable& description);
  Tokenizer(const Tokenizer&) = delete;
  Tokenizer& operator=(const Tokenizer&) = delete;
  ~Tokenizer() override;

  /// Null if only Python has it.
  [[nodiscard]] const Bpe* bpe() const { return bpe_ ? &*bpe_ : nullptr; }
  [[nodiscard]] uint64_t fingerprint() const { return fingerprint_; }
  /// How many special tokens go before a text, and after it.
  [[nodiscard]] std::pair<size_t, size_t> special_tokens() const;
  [[nodiscard]] Lease lease() const;

  [[nodiscard]] const Host* host() const { return host_; }
  /// Sets the host, unless one is already set.
  void bind(Host host) const;
  /// Calls the host's `encode`. A host must be bound.
  [[nodiscard]] std::vector<Reply> ask_host(std::vector<std::string> cells, size_t width,
                                            bool option) const;

  /// Encodes the parts as one text. A token is labelled if it has a byte of a part with an odd
  /// index. Returns nothing if the encoder declines, or tokens cannot be matched to bytes.
  [[nodiscard]] std::optional<TokenIds> label(std::span<const std::string_view> parts) const;

 private:
  explicit Tokenizer(std::string_view description);

  std::optional<Bpe> bpe_;
  uint64_t fingerprint_;
  mutable std::atomic<const Host*> host_ = nullptr;
  mutable std::array<std::atomic<Encoder*>, 256> idle_{};
};

}  // namespace rowcast
