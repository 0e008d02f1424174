// The cells of a line of JSON: the values of the keys that a plan wants.
#include <algorithm>

#include "base/text.h"
#include "format/json/json.h"
#include "format/json/scanner.h"

namespace rowcast {
namespace {

using Key = JsonKeys::Key;

class JsonSearch {
 public:
  JsonSearch(Tile& tile, size_t first_cell)
      : text_(tile.text()),
        keys_(*tile.plan->keys),
        nestings_(keys_.nestings.data()),
        unsampled_(tile.plan->schema->unsampled),
        before_(&tile.found.cells.before[first_cell]),
        end_(&tile.found.cells.end[first_cell]),
        nested_(&tile.found.nested[first_cell]),
        found_(tile.found),
        scanner_(text_, tile.kernels, found_.fault) {
    if (keys_.objects() > 1) found_.seen_objects.assign(keys_.objects(), 0);
  }

  bool line(uint32_t begin, uint32_t end) {
    return scanner_.line(text_ + begin, text_ + end, [&](char* at) { return members(at, 0); });
  }

 private:
  char* members(char* at, uint32_t object) {
    return scanner_.object(
        at, [&](std::string_view name, char* value) __attribute__((always_inline)) -> char* {
          const Key* key = keys_.find(object, name);
          if (key == nullptr) {
            found_.met_unsampled |= unsampled_ == Unsampled::kinds_and_columns;
            return scanner_.skip(value);
          }
          const bool is_usual =
              key->object == JsonKeys::kNone && before_[key->column] == 0 &&
              (nestings_[key->column] & JsonScanner::nesting_at(value)) == kScalar;
          return is_usual ? scalar_cell(value, key->column) : any_value(value, *key);
        });
  }

  [[gnu::always_inline]] char* scalar_cell(char* at, uint32_t column) {
    JsonScalar value{};
    at = scanner_.scalar<true>(at, value);
    if (at == nullptr) return nullptr;
    before_[column] = static_cast<uint32_t>(value.begin - text_) - 1;
    end_[column] = static_cast<uint32_t>(value.end - text_);
    return at;
  }

  [[gnu::noinline]] char* any_value(char* at, const Key& key) {
    const bool is_column = key.column != JsonKeys::kNone;
    const uint8_t taken = is_column ? nestings_[key.column] : 0;
    const bool is_step = key.object != JsonKeys::kNone;
    if ((taken != 0 && before_[key.column] != 0) ||
        (is_step && std::exchange(found_.seen_objects[key.object], 1) != 0))
      return scanner_.fail(at, "one value, but the key is repeated", "repeated key");
    const Nesting nesting = JsonScanner::nesting_at(at);
    const bool is_null = *at == 'n';
    if (taken == 0) {
      if (is_step && nesting == kObject) return members(at, key.object);
      found_.met_unsampled |=
          unsampled_ == Unsampled::kinds_and_columns && is_column && nesting == kObject;
      return is_column || is_null ? scanner_.skip(at) : wrong_kind(at, "an object");
    }
    if (is_step && nesting == kObject)
      return wrong_kind(at, "no object, since one field takes it whole and another a key of it");
    if ((taken & nesting) == 0 && !is_null) {
      return wrong_kind(at, (taken & kArray) != 0    ? "an array"
                            : (taken & kObject) != 0 ? "an object or a string"
                            : nesting == kArray ? "one value (a List takes an array)"
                                                : "one value (a dotted path goes into an object)");
    }
    return nesting == kScalar ? scalar_cell(at, key.column) : nested_cell(at, key.column, nesting);
  }

  char* nested_cell(char* at, uint32_t column, Nesting nesting) {
    const uint32_t first = found_.items[0].count;
    char* after = nullptr;
    if (nesting == kObject) {
      after =
          scanner_.object(at, [&](std::string_view key, char* value) { return item(value, &key); });
    } else {
      uint32_t count = 0;
      after = scanner_.numbers(at, &found_.items[0].cells.before[first],
                               &found_.items[0].cells.end[first], count);
      if (after != nullptr) {
        found_.items[0].count += count;
      } else {
        after = scanner_.array(at, [&](char* value) { return item(value, nullptr); });
      }
    }
    if (after == nullptr) return nullptr;
    nested_[column] = {nesting, first, found_.items[0].count - first};
    before_[column] = static_cast<uint32_t>(at - text_) - 1;
    end_[column] = static_cast<uint32_t>(after - text_);
    return after;
  }

  char* item(char* at, const std::string_view* key) {
    if (JsonScanner::nesting_at(at) != kScalar)
      return wrong_kind(at, "items that are numbers or strings");
    JsonScalar value{};
    at = scanner_.scalar<true>(at, value);
    if (at == nullptr) return nullptr;
    if (key != nullptr && value.kind == JsonScalar::Kind::null) return at;
    if (key != nullptr) found_.items[0].cells.set(found_.items[0].count++, text_, *key);
    found_.items[0].cells.set(found_.items[0].count++, text_, value.text());
    return at;
  }

  // If the kinds were inferred, it is they that are wrong.
  char* wrong_kind(char* at, std::string_view expected) {
    if (scanner_.skip(at) == nullptr) return nullptr;
    found_.met_unsampled |= unsampled_ != Unsampled::nothing;
    return scanner_.fail(at, expected, "wrong kind of value");
  }

  char* text_;
  const JsonKeys& keys_;
  const uint8_t* nestings_;
  Unsampled unsampled_;
  uint32_t* before_;
  uint32_t* end_;
  Nested* nested_;
  FoundCells& found_;
  JsonScanner scanner_;
};

}  // namespace

void find_json_cells(Tile& tile, std::span<uint8_t> bad_rows) {
  FoundCells& found = tile.found;
  tile.list_cells();
  tile.blank(0, found.all.count);
  found.nested.resize(found.all.count);
  found.items.resize(1);
  // An item takes two bytes at least.
  found.items[0].cells.make_room(tile.size / 2);
  found.items[0].count = 0;
  found.is_utf8 = true;
  const bool is_all_utf8 = tile.kernels != nullptr && tile.kernels->is_utf8(tile.text(), tile.size);
  for (size_t row = 0; row < tile.rows(); ++row) {
    const auto [begin, end] = std::pair(tile.row_start(row), tile.row_ends[row]);
    if (!is_all_utf8 && !is_utf8({tile.text() + begin, tile.text() + end})) {
      found.fault = {begin, "not UTF-8", "UTF-8 (set encoding= to the file's)"};
    } else if (JsonSearch(tile, row * tile.width).line(begin, end)) {
      continue;
    }
    bad_rows[row] = 1;
    tile.blank(row * tile.width, tile.width);
    std::fill_n(&found.nested[row * tile.width], tile.width, Nested());
  }
}

}  // namespace rowcast
