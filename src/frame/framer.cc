#include "frame/framer.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "base/text.h"
#include "decode/kernels.h"

namespace rowcast {
namespace {

class Framer {
 public:
  Framer(std::string_view text, bool last, const Framing& framing, uint64_t line, Records& records)
      : text_(text),
        last_(last),
        framing_(framing),
        syntax_(framing.syntax),
        records_(records),
        line_(line) {}

  size_t run(uint64_t& line, FrameLimits limits) {
    const Kernels* kernels =
        syntax_.quoting && syntax_.quote == syntax_.delimiter ? nullptr : active_kernels();
    const size_t stop = std::min(limits.bytes, text_.size());
    for (const size_t known = records_.size();
         at_ < stop && records_.size() - known < limits.records;) {
      if (kernels != nullptr && !frame_with_kernel(*kernels, stop)) break;
      if (at_ < stop && !frame_one()) break;
    }
    line = line_;
    return at_;
  }

 private:
  [[nodiscard]] bool at_comment() const {
    return !framing_.comment.empty() && text_.substr(at_).starts_with(framing_.comment);
  }

  [[nodiscard]] bool ends_line(size_t at) const {
    return text_[at] == '\n' ||
           (text_[at] == '\r' && (at + 1 == text_.size() || text_[at + 1] != '\n'));
  }

  [[nodiscard]] size_t next_line_end(size_t at) const {
    while (at < text_.size() && !is_line_end(text_[at])) ++at;
    return at;
  }

  // Frames with the SIMD kernel until a record needs the plain path. Returns false if it stopped
  // for lack of text instead.
  bool frame_with_kernel(const Kernels& kernels, size_t stop) {
    constexpr size_t kRoom = 2048;
    std::array<uint32_t, kRoom + 65> ends;
    const size_t base = at_;
    const size_t size = std::min<size_t>(stop - base, size_t{1} << 30);
    const LineScan scan = kernels.find_line_ends(&text_[base], static_cast<uint32_t>(size), syntax_,
                                                 ends.data(), kRoom);
    uint64_t inner_lines = 0;
    for (size_t i = 0; i < scan.count; ++i) {
      if (inner_lines == 0) i += frame_simple_lines({&ends[i], scan.count - i}, base);
      if (i == scan.count) break;
      const size_t end = base + (ends[i] & ~kQuotedLineEnd);
      if (end < at_) continue;
      if ((ends[i] & kQuotedLineEnd) == 0) {
        if (!finish(end, std::exchange(inner_lines, 0))) return false;
      } else if (at_comment()) {
        return true;
      } else {
        inner_lines += ends_line(end) ? 1 : 0;
      }
    }
    return last_ || !scan.complete || base + size < text_.size();
  }

  // The fast path: frames one-line records that end with LF or CRLF, and whose first bytes rule out
  // a blank row or a comment. Returns how many of `ends` it consumed.
  size_t frame_simple_lines(std::span<const uint32_t> ends, size_t base) {
    const char* const text = text_.data();
    const char delimiter = syntax_.delimiter;
    const char quote = syntax_.quote;
    const char comment = framing_.comment.empty() ? ' ' : framing_.comment[0];
    size_t at = at_;
    uint64_t line = line_;
    size_t used = 0;
    // Choose LF or CRLF once, or each record would wait for the load of the previous line end.
    const bool has_return = text[base + (ends[0] & ~kQuotedLineEnd)] == '\r';
    const size_t size = has_return ? 2 : 1;
    while (used < ends.size()) {
      const size_t end = base + ends[used];
      if (ends[used] >= kQuotedLineEnd || end <= at) break;
      if (text[end] != (has_return ? '\r' : '\n')) break;
      if (has_return && (used + 1 == ends.size() || text[end + 1] != '\n')) break;
      const char first = text[at];
      const bool may_be_empty = (int{first == quote} & int{text[at + 1] == quote}) != 0;
      if (static_cast<uint8_t>(first) <= ' ' || first == delimiter || may_be_empty ||
          first == comment)
        break;
      records_.text.emplace_back(text + at, end - at);
      records_.lines.push_back(line++);
      at = end + size;
      used += size;
    }
    at_ = at;
    line_ = line;
    return used;
  }

  [[nodiscard]] size_t next_quote(size_t at) const {
    if (!syntax_.escape) return text_.find(syntax_.quote, at);
    for (; at < text_.size(); at += text_[at] == syntax_.escape ? 2 : 1) {
      if (text_[at] == syntax_.quote) return at;
    }
    return std::string_view::npos;
  }

  // The offset of the delimiter, line end or end of text that follows the quoted cell at `open`.
  // Returns nullopt if the quotes are malformed.
  [[nodiscard]] std::optional<size_t> after_quoted(size_t open) const {
    for (size_t at = open + 1;; at += 2) {
      at = next_quote(at);
      if (at == std::string_view::npos) return last_ ? std::nullopt : std::optional(text_.size());
      size_t after = at + 1;
      while (after < text_.size() && syntax_.is_padding(text_[after])) ++after;
      if (after == text_.size() || syntax_.delimits(text_, after) || is_line_end(text_[after]))
        return after;
      if (!last_ && syntax_.separator.starts_with(text_.substr(after))) return text_.size();
      if (text_[at + 1] != syntax_.quote) return std::nullopt;
    }
  }

  // The plain path: frames one record. Returns false if it needs more text.
  bool frame_one() {
    if (at_comment()) return finish(next_line_end(at_), 0);
    uint64_t inner_lines = 0;
    for (size_t at = at_;; at += syntax_.delimiter_size()) {
      while (at < text_.size() && syntax_.is_padding(text_[at])) ++at;
      if (syntax_.quoting && at < text_.size() && text_[at] == syntax_.quote) {
        const std::optional<size_t> after = after_quoted(at);
        if (!after) return finish(next_line_end(at), inner_lines);
        for (; at < *after; ++at) inner_lines += ends_line(at) ? 1 : 0;
      }
      for (; at < text_.size() && !syntax_.delimits(text_, at) && !is_line_end(text_[at]); ++at) {
        if (text_[at] != syntax_.escape || at + 1 == text_.size()) continue;
        ++at;
        inner_lines += ends_line(at) ? 1 : 0;
      }
      if (at == text_.size() || is_line_end(text_[at])) return finish(at, inner_lines);
    }
  }

  // Ends the current record at `end`. Returns false if its line end is incomplete.
  bool finish(size_t end, uint64_t inner_lines) {
    size_t next = end + 1;
    if (end == text_.size()) {
      if (!last_) return false;
      next = end;
    } else if (text_[end] == '\r' && end >= bare_returns_end_) {
      const size_t size = line_end_size(text_.substr(end), last_);
      if (size == 0) return false;
      if (size == 1) bare_returns_end_ = text_.find_first_not_of('\r', end);
      next = end + size;
    }
    const std::string_view record(&text_[at_], end - at_);
    if (!at_comment() && !is_dropped(record)) {
      records_.text.push_back(record);
      records_.lines.push_back(line_);
    }
    line_ += inner_lines + 1;
    at_ = next;
    return true;
  }

  bool is_dropped(std::string_view record) {
    if (framing_.blanks < Blanks::drop_lines) return false;
    if (record.empty() || framing_.blanks == Blanks::drop_lines) return record.empty();
    bool delimited = false;
    for (size_t at = 0; at < record.size(); ++at) {
      if (!syntax_.spaced && syntax_.delimits(record, at)) {
        delimited = true;
        at += syntax_.delimiter_size() - 1;
      } else if (syntax_.quoting && record[at] == syntax_.quote) {
        // Only "" is an empty cell: """" holds a quote.
        const auto is_quote = [&](size_t i) {
          return i < record.size() && record[i] == syntax_.quote;
        };
        if (!is_quote(at + 1) || is_quote(at + 2)) return false;
        ++at;
      } else if (record[at] != ' ' && record[at] != '\t') {
        return false;
      }
    }
    if (!delimited && record.find(syntax_.quote) != std::string_view::npos) return false;
    if (delimited) records_.empty_rows.push_back(line_);
    return true;
  }

  const std::string_view text_;
  const bool last_;
  const Framing& framing_;
  const Syntax& syntax_;
  Records& records_;
  size_t at_ = 0;  ///< The start of the current record.
  uint64_t line_;
  /// The end of a run of bare CRs, so that the run is scanned only once.
  size_t bare_returns_end_ = 0;
};

}  // namespace

size_t frame(std::string_view text, bool last, const Framing& framing, uint64_t& line,
             Records& records, FrameLimits limits) {
  if (!framing.has_lines())
    return traits_of(framing.syntax.format).frame(text, last, framing, line, records, limits);
  return Framer(text, last, framing, line, records).run(line, limits);
}

std::string describe(const Framing& framing) {
  const auto& [syntax, comment, blanks, array_path, is_cut] = framing;
  if (!framing.has_lines()) {
    std::string path = concat(traits_of(syntax.format).name, array_path ? "[" : "");
    for (const std::string& key : array_path.value_or(std::vector<std::string>()))
      path += concat(key, '.');
    return path + '\n';
  }
  return concat(syntax.written_delimiter(), syntax.escape ? concat('\r', *syntax.escape) : "",
                syntax.quote, int{syntax.quoting}, int{syntax.trim}, static_cast<int>(blanks),
                comment, '\n');
}

size_t line_end_size(std::string_view text, bool last) {
  const size_t returns = text.find_first_not_of('\r');
  if (returns == std::string_view::npos) return last ? 1 : 0;
  return text[returns] == '\n' ? returns + 1 : 1;
}

}  // namespace rowcast
