// Tokens such as <|endoftext|>, which are found in the text before it is split into words.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rowcast {

struct AddedToken {
  std::string text;  ///< Never empty.
  uint32_t id = 0;
  bool strips_left = false;  ///< The token absorbs the white space before it.
  bool strips_right = false;
};

class AddedTokens {
 public:
  AddedTokens() = default;
  explicit AddedTokens(std::vector<AddedToken> tokens);

  /// Calls `use(at, token)` for each leftmost-longest match in the text. Stops and returns false if
  /// `use` returns false.
  template <class Use>
  bool find_all(std::string_view text, std::vector<size_t>& scratch, Use use) const {
    // `scratch` has the next position of each first byte. There are few, so memchr skips most text.
    scratch.resize(first_bytes_.size());
    for (size_t i = 0; i < scratch.size(); ++i) scratch[i] = text.find(first_bytes_[i]);
    for (size_t done = 0;;) {
      size_t at = std::string_view::npos;
      for (size_t i = 0; i < scratch.size(); ++i) {
        if (scratch[i] < done) scratch[i] = text.find(first_bytes_[i], done);
        at = std::min(at, scratch[i]);
      }
      if (at == std::string_view::npos) return true;
      const AddedToken* const token = longest_at(text.substr(at));
      if (token != nullptr && !use(at, *token)) return false;
      done = at + (token != nullptr ? token->text.size() : 1);
    }
  }

 private:
  [[nodiscard]] const AddedToken* longest_at(std::string_view text) const;

  std::vector<AddedToken> tokens_;  ///< Sorted.
  std::string first_bytes_;
};

}  // namespace rowcast
