#include "tokens/encoder.h"

#include "decode/kernels.h"
#include "tokens/word_matcher.h"

namespace rowcast {

bool Encoder::encode(std::string_view text, bool adds_special, const Kernels* kernels,
                     TokenIds& ids) {
  std::tie(kernels_, ids_, is_verbatim_) = std::tuple(kernels, &ids, true);
  const size_t known = ids.size();
  if (adds_special) ids.insert(ids.end(), bpe_.front.begin(), bpe_.front.end());
  if (!split_at(bpe_.raw_tokens, text, raw_places_, &Encoder::compose)) {
    ids.resize(known);
    return false;
  }
  if (adds_special) ids.insert(ids.end(), bpe_.back.begin(), bpe_.back.end());
  return true;
}

bool Encoder::split_at(const AddedTokens& tokens, std::string_view text,
                       std::vector<size_t>& scratch, bool (Encoder::*between)(std::string_view)) {
  size_t done = 0;
  const auto take = [&](size_t at, const AddedToken& token) {
    std::string_view before = text.substr(done, at - done);
    done = at + token.text.size();
    const size_t left = token.strips_left ? characters_.trailing_space(before) : 0;
    const size_t right = token.strips_right ? characters_.leading_space(text.substr(done)) : 0;
    before.remove_suffix(left);
    done += right;
    is_verbatim_ &= left + right == 0;
    if (!before.empty() && !(this->*between)(before)) return false;
    ids_->push_back(token.id);
    return true;
  };
  return tokens.find_all(text, scratch, take) &&
         (done == text.size() || (this->*between)(text.substr(done)));
}

std::string_view Encoder::padded(std::string& copy) {
  is_verbatim_ = false;
  const size_t size = copy.size();
  return {copy.append(kPadding, '\0').data(), size};
}

bool Encoder::compose(std::string_view text) {
  using enum Characters::Composed;
  std::string copy;
  const Characters::Composed result = bpe_.composes ? characters_.compose(text, copy) : unchanged;
  return result != unknown &&
         split_at(bpe_.composed_tokens, result == changed ? padded(copy) : text, composed_places_,
                  &Encoder::split_words);
}

bool Encoder::split_words(std::string_view text) {
  // The kernel may list up to 63 more words than it is asked for.
  constexpr size_t kRoom = WordCache::kMostWords - 64;
  std::string copy;
  if (bpe_.adds_prefix_space && text[0] != ' ') text = padded(copy.append(1, ' ').append(text));
  const auto size = static_cast<uint32_t>(text.size());
  const size_t known = ids_->size();
  ids_->resize(known + size + WordCache::kSlack);
  uint32_t* out = ids_->data() + known;
  WordMatcher matcher(bpe_.words, text.end());
  std::array<uint32_t, WordCache::kMostWords + 16> edges;
  for (uint32_t at = 0; at < size && !matcher.met_unknown();) {
    size_t count = 0;
    for (edges[0] = at; at < size && count < kRoom; at = edges[count]) {
      if (kernels_ != nullptr && (text[at] & 0x80) == 0)
        count += kernels_->find_words(text.begin(), at, size, bpe_.words, &edges[count + 1],
                                      kRoom - count);
      const char* const end = matcher.word_end(&text[edges[count]]);
      edges[++count] = static_cast<uint32_t>(end - text.data());
    }
    out = cache_.write(text.begin(), std::span(edges).first(count + 1), out);
  }
  ids_->resize(cache_.fill_holes(out) - ids_->data());
  return !matcher.met_unknown();
}

}  // namespace rowcast
