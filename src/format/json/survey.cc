// The columns of JSON, which has no header to list them.
#include "infer/survey.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "format/json/json.h"
#include "format/json/scanner.h"

namespace rowcast {
namespace {

// Past this many, an object's keys are its data, unless most lines have most of them.
constexpr size_t kMostKeys = 2000;

class JsonSurveyor : public Surveyor {
 public:
  explicit JsonSurveyor(const Inference& inference) : inference_(inference) {}

  void add(std::string_view record, RecordPosition place) override {
    place_ = place;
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

  void finish(Survey& survey) override {
    if (inference_.dialect.names) {
      std::vector<Key> named;
      for (const std::string& name : *inference_.dialect.names) {
        named.push_back(numbers_.contains(name) ? keys_[numbers_[name]] : Key{{name}});
        named.back().parent = SIZE_MAX;
        named.back().children = 0;
      }
      keys_ = std::move(named);
    }
    for (Key& key : keys_) {
      key.is_mixture |= std::popcount(key.nestings) > 1;
      const bool is_inside_mixture = key.parent != SIZE_MAX && keys_[key.parent].is_mixture;
      key.is_mixture |= is_inside_mixture;
      if (is_inside_mixture || (key.children != 0 && !key.is_mixture)) continue;
      if (key.nestings == kArray) key.list = {.has_separator = false};
      key.is_unused = key.nestings == kObject && !key.is_mixture;
      key.needs_names = false;
      if (!key.list && key.scalars < records_) key.evidence.merge(Evidence::of("", '.', {}));
      if (key.has_strings && !key.has_bare_values)
        std::tie(key.evidence, key.notes) = std::pair(Evidence::of_string(), ColumnNotes());
      survey.columns.push_back(key);
    }
  }

 private:
  struct Key : SurveyedColumn {
    size_t parent = SIZE_MAX;
    size_t children = 0;
    uint64_t scalars = 0;
    uint8_t nestings = 0;
    bool has_strings = false;
    bool has_bare_values = false;
  };

  size_t key_at(std::string path, size_t parent) {
    const auto [entry, is_new] = numbers_.try_emplace(path, keys_.size());
    if (!is_new) return entry->second;
    keys_.push_back({{std::move(path)}, parent});
    const bool are_data = keys_.size() > kMostColumns || keys_.size() * records_ > 64 * values_;
    if (parent != SIZE_MAX) {
      keys_[parent].is_mixture |= ++keys_[parent].children > kMostKeys && are_data;
    } else if (keys_.size() > 5 * kMostKeys && are_data) {
      throw layout_error(
          std::string(place_.path), std::max<uint64_t>(place_.line, 1),
          concat("the lines have over ", 5 * kMostKeys,
                 " keys, and each has few of them; give a schema with those that you want"));
    }
    return entry->second;
  }

  char* add_members(JsonScanner& scanner, char* at, size_t parent) {
    return scanner.object(at, [&](std::string_view name, char* value) {
      std::string path =
          parent == SIZE_MAX ? std::string(name) : concat(keys_[parent].name, '.', name);
      const bool is_name = is_utf8(name) && std::ranges::count(path, '.') <= kMostDots;
      if (parent != SIZE_MAX) keys_[parent].is_mixture |= !is_name;
      if (!is_name || (parent != SIZE_MAX && keys_[parent].is_mixture)) return scanner.skip(value);
      ++values_;
      const size_t key = key_at(std::move(path), parent);
      const Nesting nesting = JsonScanner::nesting_at(value);
      // A null is counted with the lines that lack the key.
      if (*value == 'n') return scanner.skip(value);
      keys_[key].nestings |= nesting;
      if (nesting == kObject) return add_members(scanner, value, key);
      if (nesting == kArray)
        return scanner.array(value,
                             [&](char* item) { return add_value(scanner, item, keys_[key]); });
      ++keys_[key].scalars;
      return add_value(scanner, value, keys_[key]);
    });
  }

  char* add_value(JsonScanner& scanner, char* at, Key& key) {
    key.is_mixture |= JsonScanner::nesting_at(at) != kScalar;
    if (key.is_mixture) return scanner.skip(at);
    JsonScalar value{};
    at = scanner.scalar<true>(at, value);
    if (at == nullptr) return nullptr;
    key.has_strings |= value.kind == JsonScalar::Kind::string;
    key.has_bare_values |= value.kind == JsonScalar::Kind::bare;
    if (!key.notes.is_plainly_text()) key.add_cell(value.text(), '.', inference_.na, place_);
    return at;
  }

  const Inference& inference_;
  std::vector<Key> keys_;
  std::unordered_map<std::string, size_t> numbers_;
  uint64_t records_ = 0;
  uint64_t values_ = 0;
  std::string text_;
  RecordPosition place_;
};

}  // namespace

std::unique_ptr<Surveyor> make_json_surveyor(const Inference& inference) {
  return std::make_unique<JsonSurveyor>(inference);
}

}  // namespace rowcast
