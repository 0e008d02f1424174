#include "tokens/added_tokens.h"

#include <algorithm>
#include <span>

namespace rowcast {

AddedTokens::AddedTokens(std::vector<AddedToken> tokens) : tokens_(std::move(tokens)) {
  std::ranges::sort(tokens_, {}, &AddedToken::text);
  for (const AddedToken& token : tokens_) {
    if (!first_bytes_.ends_with(token.text[0])) first_bytes_ += token.text[0];
  }
}

const AddedToken* AddedTokens::longest_at(std::string_view text) const {
  const AddedToken* longest = nullptr;
  std::span<const AddedToken> left = tokens_;
  for (size_t depth = 0; depth < text.size() && !left.empty(); ++depth) {
    left = std::ranges::equal_range(
        left, static_cast<uint8_t>(text[depth]), {},
        [&](const AddedToken& token) { return static_cast<uint8_t>(token.text[depth]); });
    if (left.empty() || left[0].text.size() > depth + 1) continue;
    longest = left.data();
    left = left.subspan(1);
  }
  return longest;
}

}  // namespace rowcast
