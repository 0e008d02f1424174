// Scans JSON, with Python's NaN and Infinity. The text must end with a NUL, and be padded. Each
// method takes a pointer to the start of its value, and returns one past its end, or null at a
// fault.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "decode/found_cells.h"

namespace rowcast {

struct JsonScalar {
  enum class Kind : uint8_t { null, bare, nan, string };

  /// The value's text, without quotes. It is empty for a null.
  [[nodiscard]] std::string_view text() const { return {begin, end}; }

  const char* begin;
  const char* end;
  Kind kind;
};

class JsonScanner {
 public:
  /// The text is not changed. Strings with escapes are copied to `spill`, which needs room for as
  /// many bytes as the text has, and padding.
  JsonScanner(const char* text, char* spill, const Kernels* kernels, FormatFault& fault,
              bool replaces_surrogates)
      : text_(text),
        spill_(spill),
        kernels_(kernels),
        fault_(fault),
        replaces_surrogates_(replaces_surrogates) {}

  /// Scans a whole record, which must be one value. `read(at)` consumes that value.
  template <class Read>
  bool record(const char* begin, const char* end, Read read) {
    depth_ = 0;
    const char* at = read(skip_space(begin));
    if (at == nullptr) return false;
    at = skip_space(at);
    return at == end || fail(at, "the end of the line after its object") != nullptr;
  }

  /// Where the next string with escapes goes. Moving it back frees those after it.
  char*& spill() { return spill_; }

  /// Scans an object. `take(key, at)` consumes each value.
  template <class Take>
  [[gnu::always_inline]] const char* object(const char* at, Take take) {
    return members(at, [&](const char* member) __attribute__((always_inline)) {
      std::string_view name;
      const char* const value = key(member, name);
      return value != nullptr ? blamed(take(name, value), name) : nullptr;
    });
  }

  /// Scans an object. `take(at)` consumes each key with its value.
  template <class Take>
  [[gnu::always_inline]] const char* members(const char* at, Take take) {
    return sequence(at, '}', take);
  }

  /// Scans a key and its colon, and returns the start of its value.
  [[gnu::always_inline]] const char* key(const char* at, std::string_view& name) {
    if (*at != '"') return fail(at, "a key in double quotes");
    JsonScalar text{};
    at = string(at, text, Use::key);
    if (at == nullptr) return nullptr;
    name = text.text();
    if (*at != ':') at = skip_space(at);
    return *at == ':' ? skip_space(at + 1) : blamed(fail(at, "a colon after the key"), name);
  }

  /// Returns `after`. If that is null, it adds the key's name to the fault.
  [[gnu::always_inline]] const char* blamed(const char* after, std::string_view name) {
    if (after == nullptr) blame(name);
    return after;
  }

  template <class Take>
  [[gnu::always_inline]] const char* array(const char* at, Take take) {
    return sequence(at, ']', take);
  }

  /// Scans anything but an array or an object. With kWanted, a string is unescaped.
  template <bool kWanted>
  [[gnu::always_inline]] const char* scalar(const char* at, JsonScalar& value) {
    if (*at != '"') {
      value = {at, number(at), JsonScalar::Kind::bare};
      return value.end != nullptr ? value.end : word(at, value);
    }
    return string(at, value, kWanted ? Use::value : Use::none);
  }

  /// Checks any value, and takes nothing from it.
  const char* skip(const char* at);

  [[gnu::cold]] const char* fail(const char* at, std::string_view expected,
                                 std::string_view cause = "not valid JSON",
                                 std::string_view advice = "");

  static Nesting nesting_at(const char* at) {
    return *at == '[' ? kArray : *at == '{' ? kObject : kScalar;
  }

  static const char* skip_space(const char* at) {
    while (static_cast<uint8_t>(*at) <= ' ' &&
           (*at == ' ' || *at == '\t' || *at == '\n' || *at == '\r'))
      ++at;
    return at;
  }

  /// Scans an array of plain numbers with a kernel. For any other array it returns null, and sets
  /// no fault.
  const char* numbers(const char* at, uint32_t* before, uint32_t* end, uint32_t& count) const {
    if (kernels_ == nullptr || depth_ >= kDeepestNesting ||
        (at[1] != '-' && static_cast<uint8_t>(at[1] - '0') > 9))
      return nullptr;
    const uint32_t after =
        kernels_->find_numbers(text_, static_cast<uint32_t>(at + 1 - text_), before, end, count);
    return after != 0 ? text_ + after : nullptr;
  }

  /// Like `numbers`, for an array of such arrays.
  const char* number_lists(const char* at, uint32_t* before, uint32_t* end, uint32_t* list_ends,
                           uint32_t& count) const {
    if (kernels_ == nullptr || depth_ + 1 >= kDeepestNesting || at[1] != '[') return nullptr;
    const uint32_t after = kernels_->find_number_lists(text_, static_cast<uint32_t>(at + 1 - text_),
                                                       before, end, list_ends, count);
    return after != 0 ? text_ + after : nullptr;
  }

 private:
  static constexpr uint64_t kEach = 0x0101010101010101;

  enum class Use : uint8_t { none, key, value };

  static uint64_t eight_bytes(const char* at) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, at, sizeof bytes);
    return bytes;
  }

  // The word tricks here and in `string` are exact only up to the first matching byte, since a
  // carry or a borrow starts only at a match.
  static uint64_t non_digits(const char* at) {
    const uint64_t bytes = eight_bytes(at);
    return (((bytes ^ kEach * '0') + kEach * (0x80 - 10)) | bytes) & kEach * 0x80;
  }

  static const char* skip_digits(const char* at) {
    while (non_digits(at) == 0) at += 8;
    return at + __builtin_ctzll(non_digits(at)) / 8;
  }

  [[gnu::always_inline]] const char* string(const char* quote, JsonScalar& value, Use use) {
    // Most strings are short, and a call would cost more than they do.
    for (const char* at = quote + 1; at < quote + 1 + 24; at += 8) {
      const uint64_t bytes = eight_bytes(at);
      const uint64_t stops = (((bytes ^ kEach * '"') - kEach) | ((bytes ^ kEach * '\\') - kEach) |
                              (bytes - kEach * ' ')) &
                             ~bytes & kEach * 0x80;
      if (stops == 0) continue;
      at += __builtin_ctzll(stops) / 8;
      if (*at != '"') break;
      value = {quote + 1, at, JsonScalar::Kind::string};
      return at + 1;
    }
    JsonScalar copied{};
    const char* const after = long_string(quote, copied, use);
    value = copied;
    return after;
  }

  /// Returns the end of a number, or null with no fault if there is none.
  [[gnu::always_inline]] static const char* number(const char* at) {
    const char* const first = at + (*at == '-' ? 1 : 0);
    // Test 16 bytes at once, so that finding the fraction's end need not wait for the point.
    constexpr uint64_t kGather = 0x0002040810204081;
    const uint64_t stops =
        (non_digits(at) * kGather >> 56 | non_digits(at + 8) * kGather >> 56 << 8) &
        ~uint64_t{*at == '-'};
    const char* end = stops != 0 ? at + __builtin_ctzll(stops) : skip_digits(first);
    if ((int{end == first} | (int{*first == '0'} & int{end != first + 1})) != 0) return nullptr;
    if (*end == '.') {
      const char* const fraction = end + 1;
      const uint64_t later = stops & (stops - 1);
      end = later != 0 ? at + __builtin_ctzll(later) : skip_digits(fraction);
      if (end == fraction) return nullptr;
    }
    if ((*end | 0x20) != 'e') return end;
    const char* const exponent = end + (end[1] == '-' || end[1] == '+' ? 2 : 1);
    return (end = skip_digits(exponent)) != exponent ? end : nullptr;
  }

  template <class Take>
  [[gnu::always_inline]] const char* sequence(const char* at, char close, Take take) {
    if (++depth_ > kDeepestNesting)
      return fail(at, "at most 256 levels of nesting", "nested too deeply");
    at = skip_space(at + 1);
    for (bool more = *at != close; more;) {
      at = take(at);
      if (at == nullptr) return nullptr;
      if (*at != ',') at = skip_space(at);
      more = *at == ',';
      if (more) at = skip_space(at + 1);
    }
    if (*at != close) return fail(at, close == '}' ? "a comma or }" : "a comma or ]");
    --depth_;
    return at + 1;
  }

  const char* word(const char* at, JsonScalar& value);
  const char* long_string(const char* quote, JsonScalar& value, Use use);
  [[gnu::cold]] void blame(std::string_view key);

  const char* text_;
  char* spill_;
  const Kernels* kernels_;
  FormatFault& fault_;
  bool replaces_surrogates_;
  size_t depth_ = 0;
};

}  // namespace rowcast
