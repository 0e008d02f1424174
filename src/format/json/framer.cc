// Splits a JSON document into records by the depth of its brackets. Only the boundaries are found
// here: each record is validated when it is decoded.
#include <array>

#include "format/json/json.h"
#include "format/json/scanner.h"

namespace rowcast {
namespace {

class JsonFramer {
 public:
  JsonFramer(std::string_view text, bool last) : text_(text), last_(last) {}

  // A record takes the comma and the white space after it, so the text that is left starts with a
  // record, or with whatever ends them.
  size_t run(bool in_array, uint64_t& line, Records& records, FrameLimits limits) {
    const size_t known = records.size();
    size_t used = skip_space(0);
    line += std::exchange(lines_, 0);
    while (used < std::min(limits.bytes, text_.size()) && records.size() - known < limits.records) {
      records.ends_document = is_closer(text_[used]) || text_[used] == ',';
      const size_t end = records.ends_document ? kUnknown : value_end(used);
      if (end == kUnknown) break;
      size_t next = skip_space(end);
      if (in_array && next < text_.size()) {
        const uint64_t lines = lines_;
        const size_t after = text_[next] == ',' ? skip_space(next + 1) : next;
        // A trailing comma is not consumed, so that the error can name it.
        records.ends_document = after == next || (after < text_.size() &&
                                                  (is_closer(text_[after]) || text_[after] == ','));
        std::tie(next, lines_) =
            records.ends_document ? std::pair(next, lines) : std::pair(after, lines_);
      }
      if (in_array && next == text_.size() && !last_) break;
      records.text.push_back(text_.substr(used, end - used));
      records.lines.push_back(line);
      line += lines_;
      listed_lines_ += std::exchange(lines_, 0);
      used = next;
      if (records.ends_document) break;
    }
    return used;
  }

 private:
  static constexpr size_t kUnknown = SIZE_MAX;
  static constexpr size_t kRoom = 512;

  static bool is_opener(char c) { return (c | 0x20) == '{'; }
  static bool is_closer(char c) { return (c | 0x20) == '}'; }
  static bool is_blank(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

  size_t skip_space(size_t at) {
    for (; at < text_.size() && is_blank(text_[at]); ++at) lines_ += text_[at] == '\n' ? 1 : 0;
    return at;
  }

  size_t value_end(size_t start) {
    if (kernels_ == nullptr || !is_opener(text_[start])) {
      // Discard the kernel's list, which may be wrong after a word that holds a quote or an escape.
      next_ = count_;
      room_ = 0;
      return plain_value_end(start);
    }
    if (next_ == count_) {
      // List only a few at first, since the next record may be a scalar.
      room_ = std::clamp<size_t>(8 * room_, 1, kRoom);
      const size_t size = std::min<size_t>(text_.size() - start, size_t{1} << 30);
      count_ = kernels_->find_value_ends(&text_[start], static_cast<uint32_t>(size), ends_.data(),
                                         room_);
      std::tie(next_, base_, listed_lines_) = std::tuple(0, start, 0);
      if (count_ == 0) return kUnknown;
    }
    const auto [end, lines] = ends_[next_++];
    lines_ = lines - listed_lines_;
    return base_ + end;
  }

  size_t plain_value_end(size_t at) {
    const bool is_word = !is_opener(text_[at]) && text_[at] != '"';
    bool in_string = false;
    for (size_t depth = 0; at < text_.size(); ++at) {
      const char c = text_[at];
      if (is_word && (is_blank(c) || c == ',' || is_opener(c) || is_closer(c))) return at;
      lines_ += c == '\n' ? 1 : 0;
      if (is_word) continue;
      if (c == '\\') {
        ++at;
        lines_ += at < text_.size() && text_[at] == '\n' ? 1 : 0;
        continue;
      }
      in_string ^= c == '"';
      if (in_string) continue;
      depth += is_opener(c) ? 1 : is_closer(c) ? -1 : 0;
      if (depth == 0) return at + 1;
    }
    return is_word && last_ ? text_.size() : kUnknown;
  }

  const std::string_view text_;
  const bool last_;
  const Kernels* const kernels_ = active_kernels();
  uint64_t lines_ = 0;  ///< Line ends since the start of the current record.

  // The value ends that the kernel listed, relative to `base_`.
  std::array<ValueEnd, kRoom + 33> ends_;
  size_t room_ = 0;
  size_t base_ = 0;
  size_t next_ = 0;
  size_t count_ = 0;
  uint64_t listed_lines_ = 0;  ///< Line ends from `base_` to the current record.
};

}  // namespace

size_t frame_json(std::string_view text, bool last, const Framing& framing, uint64_t& line,
                  Records& records, FrameLimits limits) {
  return JsonFramer(text, last).run(framing.array_path.has_value(), line, records, limits);
}

}  // namespace rowcast
