// Checks JSON of any size, a block at a time, and tells where its values are. It is for the text
// around a document's records, which no one keeps.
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
    at_member,  ///< The text starts with the value of a key that is in no array.
    after_all,  ///< The outermost value has ended.
    at_fault,
  };

  /// At the start of a value.
  explicit JsonWalker(uint64_t first_line) : line(first_line) {}
  /// Moves into the array that these keys lead to, as far as an item or the end of one.
  void enter(const std::vector<std::string>& path, bool is_after_item);

  /// Removes what it has checked from `text`, which is followed by padding that starts with a NUL.
  Stop walk(std::string_view& text, bool last);
  /// After `at_fault`. `text` is what was left.
  [[nodiscard]] DecodeError error(const std::string& name, std::string_view text) const;

  uint64_t line;
  std::vector<std::string> keys;  ///< At a member: those that lead to it.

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
  bool has_stopped_ = false;  ///< At the present member, or after all.
  std::string token_;         ///< A word, or an escape, that a block's end may cut.
  std::string key_;
  std::string spill_;
  std::string_view expected_;
};

}  // namespace rowcast
