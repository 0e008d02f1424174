// Validates JSON of any size a block at a time, and stops at the members of its objects. It is for
// the text around a document's records, which is not kept.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "decode/errors/explain.h"

namespace rowcast {

class JsonWalker {
 public:
  enum class Stop : uint8_t {
    needs_text,
    at_member,  ///< The text starts with a key's value, outside any array.
    after_all,  ///< The outermost value has ended.
    at_fault,
  };

  /// Starts before a value.
  explicit JsonWalker(uint64_t first_line) : line(first_line) {}
  /// Continues as if inside the array that these keys lead to, before or after an item.
  void enter(const std::vector<std::string>& path, bool is_after_item);

  /// Removes what it has checked from `text`, which is followed by padding that starts with a NUL.
  Stop walk(std::string_view& text, bool last);
  /// The error for `at_fault`. `text` is what `walk` left.
  [[nodiscard]] DecodeError error(const std::string& name, std::string_view text) const;

  uint64_t line;
  std::vector<std::string> keys;  ///< At `at_member`: the keys that lead to the value.

 private:
  enum class Wants : uint8_t {
    value,
    value_or_end,
    key,
    key_or_end,
    colon,
    comma_or_end,
    string,
    word,
    nothing
  };

  [[nodiscard]] bool is_outside_arrays() const { return arrays_ == 0; }
  /// Each returns false at a fault.
  bool take_mark(std::string_view& text);
  bool start_value(std::string_view& text);
  bool take_string(std::string_view& text);
  bool take_word(std::string_view& text, bool last);
  /// Whether a short scalar is valid. A string's text then replaces `token`.
  static bool check_token(std::string& token);
  void end_value() { wants_ = closers_.empty() ? Wants::nothing : Wants::comma_or_end; }
  bool fail(std::string_view expected);

  Wants wants_ = Wants::value;
  std::string closers_;
  size_t arrays_ = 0;
  bool is_key_ = false;
  bool has_stopped_ = false;  ///< The current `at_member` or `after_all` was returned.
  std::string token_;         ///< A word or an escape, which may span two blocks.
  std::string key_;
  std::string spill_;
  std::string_view expected_;
};

}  // namespace rowcast
