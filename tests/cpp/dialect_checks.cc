// The dialects that are not plain CSV, against a reader that looks at one character at a time.
#include <array>

#include "base/text.h"
#include "checks.h"
#include "oracle.h"
#include "reader/whole.h"
#include "rowcast/decode.h"

namespace rowcast::testing {
namespace {

constexpr size_t kWidth = 3;

struct Rules {
  std::string delimiter;
  bool quotes;
  bool escapes;
  bool trim;
  bool uneven;

  [[nodiscard]] bool is_spaced() const { return delimiter == "\\s+"; }
};

class OracleLine {
 public:
  OracleLine(const std::string& line, Rules rules) : rules_(std::move(rules)) {
    for (size_t at = 0; at < line.size(); ++at) {
      const bool is_escape = rules_.escapes && line[at] == '\\';
      is_cut_ = is_escape && at + 1 == line.size();
      characters_.push_back({is_escape ? line[++at] : line[at], is_escape});
    }
    while (!characters_.empty() &&
           (is(characters_.size() - 1, "\n") || is(characters_.size() - 1, "\r")))
      characters_.pop_back();
  }

  OracleCells split() {
    std::vector<std::string> cells;
    for (bool more = !is_cut_; more;) {
      while (rules_.is_spaced() && is_blank(at_)) ++at_;
      if (rules_.is_spaced() && at_ == characters_.size() && !cells.empty()) break;
      const std::optional<std::string> cell = next_cell();
      if (!cell) return std::nullopt;
      cells.push_back(*cell);
      more = at_ < characters_.size();
      at_ += rules_.is_spaced() ? 1 : rules_.delimiter.size();
    }
    if (is_cut_ || (!rules_.uneven && cells.size() != kWidth)) return std::nullopt;
    cells.resize(kWidth);
    return cells;
  }

 private:
  struct Character {
    char byte;
    bool is_escaped;
  };

  [[nodiscard]] bool is(size_t at, const std::string& text) const {
    for (const char c : text) {
      if (at >= characters_.size() || characters_[at].is_escaped || characters_[at].byte != c)
        return false;
      ++at;
    }
    return true;
  }
  [[nodiscard]] bool is_blank(size_t at) const { return is(at, " ") || is(at, "\t"); }
  [[nodiscard]] bool pads(size_t at) const {
    return rules_.trim && !rules_.is_spaced() && is_blank(at) &&
           !is(at, rules_.delimiter.substr(0, 1));
  }
  [[nodiscard]] bool ends_cell() const {
    return at_ == characters_.size() ||
           (rules_.is_spaced() ? is_blank(at_) : is(at_, rules_.delimiter));
  }

  std::optional<std::string> next_cell() {
    std::vector<size_t> kept;
    while (pads(at_)) ++at_;
    if (rules_.quotes && is(at_, "\"")) {
      for (++at_; !is(at_, "\"") || is(at_, "\"\""); ++at_) {
        if (at_ == characters_.size()) return std::nullopt;
        at_ += is(at_, "\"") ? 1 : 0;
        kept.push_back(at_);
      }
      ++at_;
      while (pads(at_)) ++at_;
      if (!ends_cell()) return std::nullopt;
    } else {
      while (!ends_cell()) kept.push_back(at_++);
      while (!kept.empty() && pads(kept.back())) kept.pop_back();
    }
    std::string cell;
    for (const size_t at : kept) {
      const auto [byte, is_escaped] = characters_[at];
      if (is_escaped && byte == 'N' && kept.size() == 1) return "\\N";
      const size_t control = is_escaped && !rules_.quotes ? std::string_view("tnr0").find(byte)
                                                          : std::string_view::npos;
      cell += control != std::string_view::npos ? "\t\n\r"[control] : byte;
    }
    return cell;
  }

  Rules rules_;
  std::vector<Character> characters_;
  size_t at_ = 0;
  bool is_cut_ = false;
};

void check_each_line(const Schema& schema, const Rules& rules, std::string_view input) {
  std::vector<std::string> lines(1);
  for (const char c : input) c == '\n' ? void(lines.emplace_back()) : lines.back().push_back(c);
  // The good ones again, so that whole tiles are regular.
  std::vector<std::string> good;
  for (const std::string& line : lines) {
    if (OracleLine(line, rules).split()) good.push_back(line);
  }
  const Decoder decoder(schema, OnError::mask);
  on_every_target([&] {
    for (const std::vector<std::string>& some : {lines, good}) {
      ErrorReport errors;
      const Batch batch =
          decoder.decode(std::vector<std::string_view>(some.begin(), some.end()), &errors);
      for (size_t row = 0; row < some.size(); ++row) {
        const OracleCells cells = OracleLine(some[row], rules).split();
        expect(batch.values<bool>("valid")[row] == cells.has_value(), "a line is judged wrongly",
               some[row]);
        for (size_t i = 0; cells && i < kWidth; ++i)
          expect(element_of(batch, 0, row * kWidth + i) == (*cells)[i], "a cell is wrong",
                 some[row]);
      }
    }
  });
}

void check_file(const Schema& schema, const std::string& text, size_t block) {
  const auto read = [&](const Sizes& sizes) {
    Remarks remarks;
    std::string found = outcome([&] {
      return dump(read_whole({memory_input(text)}, schema,
                             {.on_error = OnError::mask, .threads = 1, .sizes = sizes}, remarks));
    });
    for (const BadRecord& error : remarks.errors.examples) found += error.message;
    return found;
  };
  std::optional<std::string> first;
  on_every_target([&] {
    for (const Sizes& sizes : {Sizes(), tiny_sizes(block)}) {
      const std::string found = read(sizes);
      expect(found == first.value_or(found), "a file depends on the target or the block size",
             text);
      first = found;
    }
  });
}

}  // namespace

void check_dialects(std::string_view input) {
  const uint8_t choice = take_byte(input);
  const size_t block = 1 + take_byte(input) % 70;
  constexpr std::array<const char*, 8> kDelimiters = {
      ",", "::", "\\s+", ":,:", "\t", ", ", ":::", "\\s+"};
  const Rules rules{kDelimiters.at(choice % 8), (choice & 8) == 0, (choice & 16) != 0,
                    choice >= 224, (choice & 32) != 0 && (choice & 64) == 0};
  Dialect dialect{.quote = rules.quotes ? "\"" : "",
                  .header = false,
                  .width = kWidth,
                  .skip_rows = 0,
                  .trim = rules.trim,
                  .decimal = '.',
                  .encoding = "utf-8",
                  .uneven = rules.uneven};
  set_delimiter(dialect, rules.delimiter);
  if (rules.escapes) dialect.escape = '\\';
  const Schema schema(
      {{.name = "cells", .kind = Field::Kind::text, .columns = Slice{}, .dtype = DType::bytes}},
      dialect);
  check_each_line(schema, rules, input);
  // A first record keeps the text from being taken for a mark or a compressed file.
  check_file(schema, "first\n" + std::string(input), block);
}

}  // namespace rowcast::testing
