#include "infer/keyed_survey.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "decode/formats/libsvm_line.h"

namespace rowcast {
namespace {

// Past this many, an object's keys are its data, unless most lines have most of them.
constexpr size_t kMostKeys = 2000;

}  // namespace

KeyedSurvey::KeyedSurvey(const Inference& inference, Format format)
    : inference_(inference), format_(format) {
  if (format == Format::libsvm) {
    for (const std::string& name : shape_in_format({.dialect = inference.dialect}, format).names)
      key_at(name, SIZE_MAX);
  }
}

size_t KeyedSurvey::key_at(std::string path, size_t parent) {
  const auto [entry, is_new] = numbers_.try_emplace(path, keys_.size());
  if (!is_new) return entry->second;
  keys_.push_back({std::move(path), parent});
  const bool are_data = keys_.size() > kMostColumns || keys_.size() * records_ > 64 * values_;
  if (parent != SIZE_MAX) {
    keys_[parent].is_irregular |= ++keys_[parent].children > kMostKeys && are_data;
  } else if (keys_.size() > 5 * kMostKeys && are_data) {
    throw layout_error(
        std::string(path_), std::max<uint64_t>(line_, 1),
        concat("the lines have over ", 5 * kMostKeys,
               " keys, and each has few of them; give a schema with those that you want"));
  }
  return entry->second;
}

void KeyedSurvey::add_cell(Key& key, std::string_view cell) {
  if (key.notes.is_plainly_text()) return;
  const Evidence evidence = Evidence::of(cell, '.', inference_.na);
  key.evidence.merge(evidence);
  key.notes.add(strip_spaces(cell), evidence, '.', path_, line_);
}

void KeyedSurvey::add(std::string_view record, const std::string& path, uint64_t line) {
  std::tie(path_, line_) = std::pair(std::string_view(path), line);
  if (format_ == Format::libsvm) return add_libsvm(record);
  if (!is_utf8(record)) return;
  text_.assign(record).append(kPadding, '\0');
  FormatFault fault;
  JsonScanner checker(text_.data(), active_kernels(), fault);
  if (!checker.line(text_.data(), &text_[record.size()],
                    [&](char* at) { return checker.skip(at); }))
    return;
  ++records_;
  record.copy(text_.data(), record.size());
  JsonScanner scanner(text_.data(), nullptr, fault);
  scanner.line(text_.data(), &text_[record.size()],
               [&](char* at) { return add_members(scanner, at, SIZE_MAX); });
}

void KeyedSurvey::add_libsvm(std::string_view record) {
  const LibsvmLine line(record, numbers_.contains("label"));
  const std::string_view label = line.cells[0].value_or("");
  // Such a line is a bad record, and no reason to read labels as text.
  if (Evidence::of(label.substr(0, label.find(',')), '.', inference_.na).has_words()) return;
  ++records_;
  for (Key& key : keys_) {
    const auto& cell =
        line.cells.at(std::ranges::find(kLibsvmColumns, key.path) - kLibsvmColumns.begin());
    if (cell) key.nestings |= kScalar;
    if (key.path == "features" || key.path == "weight") continue;
    // A row with none of its labels is one of several.
    const std::string_view text = cell.value_or("");
    if (key.path == "label" && (!cell || text.find(',') != std::string_view::npos))
      key.nestings |= kArray;
    if (key.path == "qid" && !cell) add_cell(key, "");
    for (size_t at = 0, end = 0; at < text.size(); at = end + 1) {
      end = std::min(text.find(',', at), text.size());
      add_cell(key, text.substr(at, end - at));
    }
  }
}

char* KeyedSurvey::add_members(JsonScanner& scanner, char* at, size_t parent) {
  return scanner.object(at, [&](std::string_view name, char* value) {
    std::string path =
        parent == SIZE_MAX ? std::string(name) : concat(keys_[parent].path, '.', name);
    const bool is_name = is_utf8(name) && std::ranges::count(path, '.') <= kMostDots;
    if (parent != SIZE_MAX) keys_[parent].is_irregular |= !is_name;
    if (!is_name || (parent != SIZE_MAX && keys_[parent].is_irregular)) return scanner.skip(value);
    ++values_;
    const size_t key = key_at(std::move(path), parent);
    const Nesting nesting = JsonScanner::nesting_at(value);
    if (*value != 'n') keys_[key].nestings |= nesting;
    if (nesting == kObject) return add_members(scanner, value, key);
    if (nesting == kArray)
      return scanner.array(value, [&](char* item) { return add_value(scanner, item, key); });
    // It is counted with the lines that lack the key.
    if (*value == 'n') return scanner.skip(value);
    ++keys_[key].scalars;
    return add_value(scanner, value, key);
  });
}

char* KeyedSurvey::add_value(JsonScanner& scanner, char* at, size_t key) {
  Key& own = keys_[key];
  own.is_irregular |= JsonScanner::nesting_at(at) != kScalar;
  if (own.is_irregular) return scanner.skip(at);
  JsonScalar value{};
  at = scanner.scalar<true>(at, value);
  if (at == nullptr) return nullptr;
  own.has_strings |= value.kind == JsonScalar::Kind::string;
  own.has_bare_values |= value.kind == JsonScalar::Kind::bare;
  add_cell(own, value.text());
  return at;
}

bool KeyedSurvey::is_mixture(size_t key) const {
  return format_ == Format::jsonl &&
         (keys_[key].is_irregular || std::popcount(keys_[key].nestings) > 1);
}

void KeyedSurvey::finish(Survey& survey) && {
  if (format_ == Format::jsonl && inference_.dialect.names) {
    std::vector<Key> named;
    for (const std::string& name : *inference_.dialect.names) {
      named.push_back(numbers_.contains(name) ? keys_[numbers_[name]] : Key{name});
      named.back().parent = SIZE_MAX;
      named.back().children = 0;
    }
    keys_ = std::move(named);
  }
  std::vector<std::string>& names = survey.dialect.names.emplace();
  for (size_t i = 0; i < keys_.size(); ++i) {
    Key& key = keys_[i];
    const bool is_inside_mixture = key.parent != SIZE_MAX && is_mixture(key.parent);
    key.is_irregular |= is_inside_mixture;
    if (is_inside_mixture || (key.children != 0 && !is_mixture(i))) continue;
    Holds holds = is_mixture(i)                  ? Holds::mixture
                  : (key.nestings & kArray) != 0 ? Holds::lists
                  : key.nestings == kObject      ? Holds::nothing
                                                 : Holds::values;
    if (format_ == Format::libsvm && key.path != "label")
      holds = key.path == "features" ? Holds::pairs : key.nestings == 0 ? Holds::nothing : holds;
    if (format_ == Format::jsonl && holds == Holds::values && key.scalars < records_)
      key.evidence.merge(Evidence::of("", '.', {}));
    if (key.has_strings && !key.has_bare_values)
      std::tie(key.evidence, key.notes) = std::pair(Evidence::of_string(), ColumnNotes());
    names.push_back(key.path);
    survey.columns.push_back(key.evidence);
    survey.notes.push_back(std::move(key.notes));
    survey.holds.push_back(holds);
  }
}

}  // namespace rowcast
