// A byte-level BPE tokenizer, as its tokenizer.json describes it. It is immutable once built.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tokens/added_tokens.h"
#include "tokens/merges.h"
#include "tokens/word_rules.h"

namespace rowcast {

struct Bpe {
  /// Throws std::invalid_argument, naming the part, unless all of it is understood.
  explicit Bpe(std::string_view tokenizer_json);

  // The steps, in their order.
  AddedTokens raw_tokens;
  bool composes = false;  ///< Whether the text is normalised to NFC.
  AddedTokens composed_tokens;
  bool adds_prefix_space = false;
  WordRules words;
  /// With ignore_merges: a word that is a token is not merged.
  std::unordered_map<std::string, uint32_t> whole_words;
  Merges merges;
  std::vector<uint32_t> front;  ///< The post-processor's special tokens.
  std::vector<uint32_t> back;

  std::vector<uint32_t> sizes;  ///< The size of each id's text, in bytes.
  /// A hash of its behaviour, however the JSON is written. States store it.
  uint64_t fingerprint = 0;
};

}  // namespace rowcast
