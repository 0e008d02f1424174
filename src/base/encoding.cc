#include "base/encoding.h"

#include <algorithm>
#include <cerrno>
#include <stdexcept>

#include "base/text.h"

namespace rowcast {
namespace {

// Python writes "latin-1" and "euc_kr" where iconv knows "latin1" and "euckr".
std::string without_dashes(std::string_view encoding) {
  std::string name = lowercase(encoding);
  std::erase_if(name, [](char c) { return c == '-' || c == '_'; });
  return name == "macroman" ? "macintosh" : name;
}

iconv_t open_converter(std::string_view encoding) {
  std::string dashed(encoding);
  std::ranges::replace(dashed, '_', '-');
  // A slash would ask iconv to drop or replace bad bytes, and an empty name means the locale's.
  const bool plain = encoding.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
  const bool named =
      std::ranges::any_of(lowercase(encoding), [](char c) { return c >= 'a' && c <= 'z'; });
  if (plain && named) {
    for (const std::string& name : {std::string(encoding), dashed, without_dashes(encoding)}) {
      iconv_t converter = iconv_open("UTF-8", name.c_str());
      if (reinterpret_cast<intptr_t>(converter) != -1) return converter;
    }
  }
  throw std::invalid_argument(
      concat("unknown encoding ", shown(encoding), "; `iconv --list` names the known ones"));
}

void replace_from(std::string& text, size_t start, std::string_view sign, char ascii) {
  size_t kept = std::min(text.find(sign, start), text.size());
  for (size_t at = kept; at < text.size();) {
    const bool is_sign = std::string_view(text).substr(at).starts_with(sign);
    text[kept++] = is_sign ? ascii : text[at];
    at += is_sign ? sign.size() : 1;
  }
  text.resize(kept);
}

}  // namespace

Transcoder::Transcoder(std::string_view encoding) : converter_(open_converter(encoding)) {
  // In Shift-JIS, iconv maps these two to a yen sign and an overline. Map them back, to agree with
  // Python and with all-ASCII text, which is never converted.
  for (const std::string_view ascii : {"\\", "~"}) {
    std::string converted;
    if (convert_whole(ascii, converted) && converted.size() > 1)
      restored_.emplace_back(converted, ascii[0]);
  }
  iconv(converter_, nullptr, nullptr, nullptr, nullptr);
}

Transcoder::~Transcoder() { iconv_close(converter_); }

bool Transcoder::convert(std::string_view& text, std::string& out) {
  while (!text.empty()) {
    const size_t start = out.size();
    size_t room = 2 * text.size() + 16;
    out.resize(start + room);
    char* source = const_cast<char*>(text.data());
    char* target = out.data() + start;
    size_t left = text.size();
    const int problem = iconv(converter_, &source, &left, &target, &room) == SIZE_MAX ? errno : 0;
    out.resize(out.size() - room);
    text.remove_prefix(text.size() - left);
    for (const auto& [sign, ascii] : restored_) replace_from(out, start, sign, ascii);
    if (problem != E2BIG) return problem != EILSEQ;
  }
  return true;
}

bool Transcoder::convert_whole(std::string_view text, std::string& out) {
  bool valid = true;
  while (!text.empty()) {
    convert(text, out);
    // Some encodings hold a letter back in case an accent follows.
    char held[16];
    char* target = held;
    size_t room = sizeof held;
    iconv(converter_, nullptr, nullptr, &target, &room);
    out.append(held, target);
    if (!text.empty()) {
      valid = false;
      out += text.front();
      text.remove_prefix(1);
    }
  }
  return valid;
}

bool hides_in_characters(std::string_view encoding, char byte) {
  Transcoder transcoder(encoding);
  for (int lead = 0x80; lead <= 0xFF; ++lead) {
    std::string converted;
    if (transcoder.convert_whole(concat(static_cast<char>(lead), byte), converted) &&
        !converted.ends_with(byte))
      return true;
  }
  return false;
}

EncodingKind kind_of_encoding(std::string_view encoding) {
  const std::string name = without_dashes(encoding);
  if (name == "utf8" || name == "utf8sig") return EncodingKind::utf8;
  // The probe ends with the shift sequences of UTF-7 and ISO 2022, to expose stateful encodings.
  constexpr std::string_view kAscii = "\t\n\r \",;|09AZaz+A-\x1B(B";
  std::string converted;
  const bool valid = Transcoder(encoding).convert_whole(kAscii, converted);
  const bool stateless = valid && converted == kAscii && name.find("2022") == std::string::npos;
  return stateless ? EncodingKind::by_record : EncodingKind::by_stream;
}

}  // namespace rowcast
