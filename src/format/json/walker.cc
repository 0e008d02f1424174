#include "format/json/walker.h"

#include <algorithm>

#include "base/text.h"
#include "format/json/json.h"
#include "format/json/scanner.h"

namespace rowcast {
namespace {

// Longer keys are truncated, since no path from a user would have one.
constexpr size_t kLongestKey = 1024;

class JsonEnding : public TextEnding {
 public:
  JsonEnding(const Framing& framing, RecordPosition place, bool ends_document)
      : name_(place.path),
        path_(framing.array_path),
        walker_(place.line),
        ends_document_(ends_document) {}

  void add(std::string_view text, bool last) override {
    if (!std::exchange(has_begun_, true) && !begin(text)) return;
    for (JsonWalker::Stop stop{};
         (stop = walker_.walk(text, last)) != JsonWalker::Stop::needs_text;) {
      if (stop == JsonWalker::Stop::at_fault) throw walker_.error(name_, text);
      if (stop == JsonWalker::Stop::at_member && walker_.keys == path_)
        throw layout_error(name_, walker_.line,
                           "the key of the records comes again; make one array of them");
    }
  }

 private:
  // Returns false if nothing is left to check.
  bool begin(std::string_view text) {
    if (!path_) return !text.empty();
    const bool is_cut_short = !ends_document_;
    if (!is_cut_short && !text.starts_with(']')) {
      throw DecodeError(
          record_error({name_, walker_.line}, "not valid JSON",
                       "expected a comma between each two records, and ] after the last, but found",
                       text.substr(0, 1)));
    }
    walker_.enter(*path_, !is_cut_short);
    return true;
  }

  std::string name_;
  std::optional<std::vector<std::string>> path_;
  JsonWalker walker_;
  bool ends_document_;
  bool has_begun_ = false;
};

}  // namespace

std::unique_ptr<TextEnding> check_json_ending(const Framing& framing, RecordPosition place,
                                              bool ends_document) {
  return std::make_unique<JsonEnding>(framing, place, ends_document);
}

void JsonWalker::enter(const std::vector<std::string>& path, bool is_after_item) {
  keys = path;
  closers_ = std::string(path.size(), '}') + ']';
  arrays_ = 1;
  wants_ = is_after_item ? Wants::comma_or_end : Wants::value;
}

JsonWalker::Stop JsonWalker::walk(std::string_view& text, bool last) {
  while (true) {
    if (wants_ == Wants::nothing && !std::exchange(has_stopped_, true)) return Stop::after_all;
    const bool is_in_token = wants_ == Wants::string || wants_ == Wants::word;
    if (!is_in_token) {
      const size_t blanks = JsonScanner::skip_space(text.begin()) - text.begin();
      line += std::ranges::count(text.substr(0, blanks), '\n');
      text.remove_prefix(blanks);
    }
    if (text.empty() && !(last && wants_ == Wants::word)) {
      if (!last || wants_ == Wants::nothing) return Stop::needs_text;
      return Stop::at_fault;
    }
    if (wants_ == Wants::value && !closers_.empty() && is_outside_arrays() &&
        !std::exchange(has_stopped_, true))
      return Stop::at_member;
    has_stopped_ = wants_ == Wants::nothing;
    if (!(wants_ == Wants::string ? take_string(text)
          : wants_ == Wants::word ? take_word(text, last)
                                  : take_mark(text)))
      return Stop::at_fault;
  }
}

bool JsonWalker::take_mark(std::string_view& text) {
  const char c = text[0];
  const bool may_end =
      wants_ == Wants::value_or_end || wants_ == Wants::key_or_end || wants_ == Wants::comma_or_end;
  if (may_end && c == closers_.back()) {
    if (c == '}' && is_outside_arrays()) keys.pop_back();
    arrays_ -= c == ']' ? 1 : 0;
    closers_.pop_back();
    end_value();
  } else if (wants_ == Wants::value || wants_ == Wants::value_or_end) {
    return start_value(text);
  } else if (wants_ == Wants::comma_or_end) {
    if (c != ',') return fail(closers_.back() == '}' ? "a comma or }" : "a comma or ]");
    wants_ = closers_.back() == '}' ? Wants::key : Wants::value;
  } else if (wants_ == Wants::colon) {
    if (c != ':') return fail("a colon after the key");
    wants_ = Wants::value;
  } else if (wants_ == Wants::nothing) {
    return fail(
        R"(the end of the file after the document (format="jsonl" reads a record from each line))");
  } else {
    if (c != '"') return fail("a key in double quotes");
    std::tie(wants_, is_key_, key_) = std::tuple(Wants::string, true, "");
  }
  text.remove_prefix(1);
  return true;
}

bool JsonWalker::start_value(std::string_view& text) {
  const char c = text[0];
  const bool has_brackets = c == '[' || c == '{';
  if (has_brackets && closers_.size() >= kDeepestNesting)
    return fail("at most 256 levels of nesting");
  if (has_brackets && !is_outside_arrays()) {
    // The scanner is far quicker, for a value that is valid and all in this block.
    spill_.resize(std::max(spill_.size(), text.size() + kPadding));
    FormatFault fault;
    if (const char* after = JsonScanner(text.begin(), spill_.data(), active_kernels(), fault, true)
                                .skip(text.begin())) {
      line += std::count(text.begin(), after, '\n');
      text.remove_prefix(after - text.begin());
      end_value();
      return true;
    }
  }
  if (c == '{' && is_outside_arrays()) keys.emplace_back();
  if (has_brackets) closers_ += c == '[' ? ']' : '}';
  arrays_ += c == '[' ? 1 : 0;
  is_key_ = false;
  wants_ = c == '['   ? Wants::value_or_end
           : c == '{' ? Wants::key_or_end
           : c == '"' ? Wants::string
                      : Wants::word;
  text.remove_prefix(wants_ == Wants::word ? 0 : 1);
  return true;
}

bool JsonWalker::take_string(std::string_view& text) {
  const bool keeps = is_key_ && is_outside_arrays();
  for (; !text.empty() && (text[0] != '"' || !token_.empty()); text.remove_prefix(1)) {
    const char c = text[0];
    if (static_cast<uint8_t>(c) < ' ')
      return fail("a closing quote, and no raw control character before it");
    if (keeps && key_.size() < kLongestKey) key_ += c;
    if (c == '\\' || !token_.empty()) token_ += c;
    if (token_.size() < 2 || (token_[1] == 'u' && token_.size() < 6)) continue;
    token_ = concat('"', token_, '"');
    if (!check_token(token_)) return fail("one of JSON's escapes");
    token_.clear();
  }
  if (text.empty()) return true;
  text.remove_prefix(1);
  if (keeps && key_.find('\\') != std::string::npos) check_token(key_ = concat('"', key_, '"'));
  if (keeps) keys.back() = key_;
  is_key_ ? void(wants_ = Wants::colon) : end_value();
  return true;
}

bool JsonWalker::take_word(std::string_view& text, bool last) {
  constexpr size_t kLongestWord = 16;
  const auto is_part = [](char c) {
    return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'z') || c == '-' || c == '+' ||
           c == '.';
  };
  size_t size = 0;
  for (; size < text.size() && is_part(text[size]) && token_.size() <= kLongestWord; ++size) {
    // Keep only two digits of each run, which is enough to validate a number.
    const bool has_two =
        token_.size() >= 2 && is_digit(token_.back()) && is_digit(token_[token_.size() - 2]);
    if (!has_two || !is_digit(text[size])) token_ += text[size];
  }
  text.remove_prefix(size);
  if (text.empty() && !last) return true;
  if (!check_token(token_)) return fail("a value");
  token_.clear();
  end_value();
  return true;
}

bool JsonWalker::check_token(std::string& token) {
  std::string text = token + std::string(token.size() + 2 * kPadding, '\0');
  FormatFault fault;
  JsonScalar value{};
  JsonScanner scanner(text.data(), &text[token.size() + kPadding], nullptr, fault, true);
  if (scanner.scalar<true>(text.data(), value) != &text[token.size()]) return false;
  token = value.text();
  return true;
}

bool JsonWalker::fail(std::string_view expected) {
  expected_ = expected;
  return false;
}

// The message quotes nothing past the fault, since that text may be in the next block.
DecodeError JsonWalker::error(const std::string& name, std::string_view text) const {
  if (text.empty())
    return layout_error(
        name, line,
        "the file ends inside the JSON document, so it was cut short; copy or write it again");
  return DecodeError(record_error({name, line}, "not valid JSON",
                                  concat("expected ", expected_, ", but found"),
                                  token_.empty() ? text.substr(0, 1) : token_));
}

}  // namespace rowcast
