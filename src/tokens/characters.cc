#include "tokens/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace rowcast {
namespace {

constexpr uint32_t kCommonCodes = 0x10000;
constexpr auto kNfc = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
// utf8proc sorts a run of marks in quadratic time.
constexpr size_t kLongestRunOfMarks = 256;

std::string nfc_of(std::string_view text) {
  // No character decomposes into more than three code points per byte.
  std::vector<utf8proc_int32_t> codes(3 * text.size() + 1);
  const utf8proc_ssize_t count =
      utf8proc_decompose(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text),
                         codes.data(), std::ssize(codes), kNfc);
  const utf8proc_ssize_t size = utf8proc_reencode(codes.data(), count, kNfc);
  return {reinterpret_cast<const char*>(codes.data()), static_cast<size_t>(size)};
}

bool changes_alone(utf8proc_int32_t code) {
  std::array<utf8proc_int32_t, 8> parts{};
  int unused = 0;
  if (utf8proc_decompose_char(code, parts.data(), parts.size(), kNfc, &unused) == 1)
    return parts[0] != code;
  std::string text(4, '\0');
  text.resize(utf8proc_encode_char(code, reinterpret_cast<uint8_t*>(text.data())));
  return nfc_of(text) != text;
}

// Some releases of Hugging Face's tokenizers normalise by Unicode 9. These ranges hold the marks
// that came later.
bool may_be_new_mark(uint32_t code) {
  constexpr std::pair<uint32_t, uint32_t> kRanges[] = {
      {0x07FD, 0x08FF}, {0x09FE, 0x09FE}, {0x0C3C, 0x0C3C}, {0x0D3B, 0x0D3C}, {0x0EBA, 0x0EBA},
      {0x1715, 0x1715}, {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF}, {0xA82C, 0xA82C}, {0x10000, 0x1FFFF}};
  return std::ranges::any_of(
      kRanges, [&](const auto& range) { return range.first <= code && code <= range.second; });
}

}  // namespace

uint8_t Characters::classes_of(uint32_t code) {
  if (code == '\r' || code == '\n') return kIsSpace | kIsNewline;
  if ((code >= '\t' && code <= '\f') || code == 0x85) return kIsSpace;
  // The vowels of Hangul and Kirat Rai are letters that compose.
  const bool is_vowel = (code >= 0x1161 && code <= 0x11C2) || (code >= 0x16D63 && code <= 0x16D6A);
  const auto own = static_cast<utf8proc_int32_t>(code);
  const uint8_t composes = is_vowel || changes_alone(own) ? kMayCompose : 0;
  switch (utf8proc_category(own)) {
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LT:
      return composes | kIsLetter | kMayBeUpper;
    case UTF8PROC_CATEGORY_LL:
      return composes | kIsLetter | kMayBeLower;
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
      return composes | kIsLetter | kMayBeUpper | kMayBeLower;
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
    case UTF8PROC_CATEGORY_ME:
      return kMayCompose | kMayBeUpper | kMayBeLower;
    case UTF8PROC_CATEGORY_ND:
    case UTF8PROC_CATEGORY_NL:
    case UTF8PROC_CATEGORY_NO:
      return composes | kIsNumber;
    case UTF8PROC_CATEGORY_ZS:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
      return composes | kIsSpace;
    case UTF8PROC_CATEGORY_CN:
      return kIsUnknown;
    default:
      return composes;
  }
}

Characters::Characters() {
  static const auto& table = *[] {
    auto* const made = new std::array<uint8_t, kCommonCodes>;
    for (uint32_t code = 0; code < kCommonCodes; ++code)
      (*made)[code] = code >> 11 == 0xD800 >> 11 ? uint8_t{kIsUnknown} : classes_of(code);
    return made;
  }();
  table_ = table.data();
}

size_t Characters::leading_space(std::string_view text) const {
  size_t size = 0;
  while (size < text.size() && (at(&text[size]).classes & kIsSpace) != 0)
    size += at(&text[size]).size;
  return size;
}

size_t Characters::trailing_space(std::string_view text) const {
  size_t kept = text.size();
  while (kept != 0) {
    size_t last = kept - 1;
    while ((text[last] & 0xC0) == 0x80) --last;
    if ((at(&text[last]).classes & kIsSpace) == 0) break;
    kept = last;
  }
  return text.size() - kept;
}

Characters::Composed Characters::compose(std::string_view text, std::string& changed) const {
  changed.clear();
  size_t copied = 0;
  for (size_t next = 0, base = 0; next < text.size();) {
    uint64_t bytes = UINT64_MAX;
    if (next + sizeof bytes <= text.size()) std::memcpy(&bytes, &text[next], sizeof bytes);
    if ((bytes & 0x8080808080808080) == 0) {
      base = (next += sizeof bytes) - 1;
      continue;
    }
    if (const Character own = at(&text[next]); (own.classes & kMayCompose) == 0) {
      base = std::exchange(next, next + own.size);
      continue;
    }
    // Only a character and the marks after it can change each other.
    for (; next < text.size() && (at(&text[next]).classes & kMayCompose) != 0;
         next += at(&text[next]).size) {
      if (may_be_new_mark(at(&text[next]).code) || next - base > kLongestRunOfMarks)
        return Composed::unknown;
    }
    const std::string_view run = text.substr(base, next - base);
    if (const std::string composed = nfc_of(run); composed != run) {
      changed.append(text, copied, base - copied).append(composed);
      copied = next;
    }
  }
  if (copied == 0) return Composed::unchanged;
  changed.append(text, copied);
  return Composed::changed;
}

}  // namespace rowcast
