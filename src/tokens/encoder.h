// Encodes a text into token ids, by the steps of a Bpe.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "tokens/characters.h"
#include "tokens/word_cache.h"

namespace rowcast {

struct Kernels;

using TokenIds = PooledVector<uint32_t>;

/// Only one thread may use it at a time. The Bpe must outlive it.
class Encoder {
 public:
  explicit Encoder(const Bpe& bpe) : bpe_(bpe), cache_(bpe) {}

  /// Appends the ids of valid, padded UTF-8. If it cannot be sure of them, it appends nothing and
  /// returns false.
  bool encode(std::string_view text, bool adds_special, const Kernels* kernels, TokenIds& ids);
  /// Whether the last text was split as it stands, with nothing composed, added or stripped.
  [[nodiscard]] bool was_verbatim() const { return is_verbatim_; }

 private:
  /// Writes the tokens that it finds, and calls `between` for the text around them.
  bool split_at(const AddedTokens& tokens, std::string_view text, std::vector<size_t>& scratch,
                bool (Encoder::*between)(std::string_view));
  bool compose(std::string_view text);
  bool split_words(std::string_view text);
  /// Appends padding to `copy`, and returns a view of the text without it.
  std::string_view padded(std::string& copy);

  const Bpe& bpe_;
  Characters characters_;
  WordCache cache_;
  std::vector<size_t> raw_places_;
  std::vector<size_t> composed_places_;

  // The call in progress.
  const Kernels* kernels_ = nullptr;
  TokenIds* ids_ = nullptr;
  bool is_verbatim_ = true;
};

}  // namespace rowcast
