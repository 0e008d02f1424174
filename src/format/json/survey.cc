// The columns of JSON, which has no header to list them.
#include "infer/survey.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "format/json/json.h"
#include "format/json/paths.h"
#include "format/json/scanner.h"

namespace rowcast {
namespace {

// An object with more keys than this is taken for a map and read as Json, unless most objects have
// most of the keys.
constexpr size_t kMostKeys = 2000;
// Deeper values are read as Json, since Arrow's readers stop at 64 levels.
constexpr size_t kMostSteps = 32;

// What the sample has at one path.
struct SurveyedPath : SurveyedColumn {
  SurveyedPath* parent = nullptr;
  SurveyedPath* scope = nullptr;  ///< The items of the innermost enclosing array.
  SurveyedPath* items = nullptr;
  std::vector<SurveyedPath*> members;
  uint64_t visits = 0;
  uint64_t scalars = 0;
  uint64_t values_inside = 0;
  uint8_t nestings = 0;
  bool has_strings = false;
  bool has_bare_values = false;
  bool has_nan = false;
};

class JsonSurveyor : public Surveyor {
 public:
  explicit JsonSurveyor(const Inference& inference) : inference_(inference) { rows_.steps = {""}; }

  void begin_file(const FileLayout& layout, const FileLayout& /*first*/) override {
    layout_ = &layout;
  }

  void add(std::string_view record, RecordPosition place) override {
    place_ = place;
    if (!is_utf8(record)) return;
    text_.assign(record).append(record.size() + 2 * kPadding, '\0');
    const char* const end = &text_[record.size()];
    char* const spill = &text_[record.size() + kPadding];
    FormatFault fault;
    JsonScanner scanner(text_.data(), spill, active_kernels(), fault, true);
    if (!scanner.record(text_.data(), end, [&](const char* at) { return scanner.skip(at); })) {
      if (!first_fault_ && !layout_->framing.has_lines())
        first_fault_ = fault_error(fault, record, 0, place);
      return;
    }
    scanner.spill() = spill;
    scanner_ = &scanner;
    const char* const at = JsonScanner::skip_space(text_.data());
    if (*at == '{') {
      ++objects_.visits;
      add_members(at, objects_);
    } else if (objects_.visits == 0) {
      add_row(at);
    }
  }

  void finish(Survey& survey) override {
    survey.first_fault = first_fault_;
    const std::optional<std::vector<std::string>>& names = inference_.dialect.names;
    const bool has_rows = objects_.visits == 0 && rows_.visits != 0;
    if (has_rows && is_uneven_ && !names) {
      list_columns(rows_, survey);
    } else if (has_rows) {
      for (SurveyedPath* position : positions_) {
        position->is_json |= names && has_members(*position);
        list_columns(*position, survey);
      }
    }
    for (const SurveyedPath* key : keys_) {
      if (!is_inside_json(*key) && (key->members.empty() || needs_json(*key)))
        list_columns(*key, survey);
    }
    for (size_t i = 0; has_rows && i < survey.columns.size(); ++i)
      name_by_position(survey.columns[i]);
    if (names) survey.columns = picked(survey.columns, *names, has_rows);
  }

 private:
  SurveyedPath& make(SurveyedPath& parent, std::string path,
                     const std::optional<std::string>& key) {
    SurveyedPath& seen = all_.emplace_back();
    seen.parent = &parent;
    seen.scope = key ? parent.scope : &seen;
    seen.steps = seen.scope != nullptr ? parent.steps : Steps();
    seen.steps.push_back(seen.scope != nullptr ? key : path);
    seen.path = std::move(path);
    return seen;
  }

  SurveyedPath& items_of(SurveyedPath& array) {
    if (array.items == nullptr) array.items = &make(array, array.path + "[]", std::nullopt);
    return *array.items;
  }

  // Finds or adds a member. Returns null if the value is to be skipped, as when its object becomes
  // Json.
  SurveyedPath* member_of(SurveyedPath& object, std::string_view name) {
    const bool is_record = &object == &objects_;
    std::string path = is_record ? std::string(name) : concat(object.path, '.', name);
    // Outside arrays, a key with a dot and a key of an object are one column.
    auto& known = object.scope != nullptr || is_in_row(object) ? inner_[path] : outer_[path];
    if (known != nullptr) {
      // Inside an array, a path must lead to only one place in the struct.
      if (known->parent != &object && known->scope != nullptr) {
        known->scope->is_json = true;
        return nullptr;
      }
      return known;
    }
    if (std::ranges::count(path, '.') > kMostDots ||
        (object.scope != nullptr && name.find('[') != std::string_view::npos)) {
      if (!is_record) object.is_json = true;
      if (is_record) doubt_long_key(name);
      return nullptr;
    }
    known = &make(object, std::move(path), std::string(name));
    object.members.push_back(known);
    if (known->scope == nullptr && !is_in_row(object)) keys_.push_back(known);
    const SurveyedPath& scope = object.scope != nullptr ? *object.scope
                                : is_in_row(object)     ? rows_
                                                        : objects_;
    const size_t keys = object.scope != nullptr ? object.members.size() : all_.size();
    const bool are_data =
        all_.size() > kMostColumns ||
        keys * scope.visits > 64 * (object.scope != nullptr ? object.values_inside : values_);
    object.is_json |= !is_record && are_data && object.members.size() > kMostKeys;
    if (is_record && are_data && keys_.size() > 5 * kMostKeys) {
      throw layout_error(
          std::string(place_.path), std::max<uint64_t>(place_.line, 1),
          concat("the lines have over ", 5 * kMostKeys,
                 " keys, and each has few of them; give a schema with those that you want"));
    }
    return known;
  }

  [[nodiscard]] bool is_in_row(const SurveyedPath& seen) const {
    return &seen == &rows_ || (seen.parent != nullptr && is_in_row(*seen.parent));
  }

  void doubt_long_key(std::string_view name) const {
    layout_->notices->post(layout_->index, layout_->name,
                           {Doubt::left_out, place_.line,
                            concat("left out the key ", shown(name),
                                   ", which is over the limit of ", kMostDots, " dots")});
  }

  const char* add_members(const char* at, SurveyedPath& object) {
    return scanner_->object(at, [&](std::string_view name, const char* value) {
      ++values_;
      ++object.values_inside;
      SurveyedPath* const member = object.is_json ? nullptr : member_of(object, name);
      return member != nullptr ? add_value(value, *member) : scanner_->skip(value);
    });
  }

  const char* add_value(const char* at, SurveyedPath& seen) {
    ++seen.visits;
    // A null is counted with the places that lack the value.
    if (*at == 'n') return scanner_->skip(at);
    const Nesting nesting = JsonScanner::nesting_at(at);
    seen.nestings |= nesting;
    seen.is_json |= nesting != kScalar && seen.steps.size() >= kMostSteps;
    if (seen.is_json) return scanner_->skip(at);
    if (nesting == kObject) return add_members(at, seen);
    if (nesting == kArray)
      return scanner_->array(
          at, [&, &items = items_of(seen)](const char* item) { return add_value(item, items); });
    JsonScalar value{};
    const char* const after = scanner_->scalar<true>(at, value);
    const bool is_flag = *at == 't' || *at == 'f';
    seen.are_flags = is_flag && (seen.are_flags || seen.scalars == 0);
    ++seen.scalars;
    seen.has_strings |= value.kind == JsonScalar::Kind::string;
    seen.has_bare_values |= value.kind == JsonScalar::Kind::bare;
    seen.has_nan |= value.kind == JsonScalar::Kind::nan;
    if (!seen.is_settled(inference_)) seen.add_cell(value.text(), '.', inference_.na, place_);
    return after;
  }

  // Adds a record that is not an object. It gives a column for each position if all rows are
  // equally long, and otherwise one list.
  void add_row(const char* at) {
    size_t count = 0;
    const auto add_item = [&](const char* item) {
      if (count == positions_.size() && rows_.visits == 0 && count < kMostColumns)
        positions_.push_back(&make(rows_, concat('[', count, ']'), ""));
      return ++count <= positions_.size() ? add_value(item, *positions_[count - 1])
                                          : scanner_->skip(item);
    };
    char* const spill = scanner_->spill();
    *at == '[' ? scanner_->array(at, add_item) : add_item(at);
    is_uneven_ |= count != positions_.size() || count == 0;
    scanner_->spill() = spill;

    add_value(at, rows_);
  }

  static bool has_members(const SurveyedPath& seen) {
    return !seen.members.empty() || (seen.items != nullptr && has_members(*seen.items));
  }

  // Whether only a Json field can take all of the path's values.
  [[nodiscard]] bool needs_json(const SurveyedPath& seen) const {
    const bool is_item = seen.scope == &seen;
    if (seen.is_json) return true;
    if ((seen.nestings & kObject) != 0)
      return seen.nestings != kObject ||
             (seen.members.empty() && (seen.scope != nullptr || is_in_row(seen))) ||
             (seen.scope != nullptr &&
              std::ranges::any_of(seen.members, [&](const SurveyedPath* member) {
                return outer_.contains(member->path);
              }));
    if (seen.items == nullptr) return false;
    if (seen.nestings != kArray)
      return is_item || (seen.items->nestings & ~kScalar) != 0 || outer_.contains(seen.items->path);
    return needs_json(*seen.items) || (has_members(seen) && outer_.contains(seen.items->path));
  }

  [[nodiscard]] bool is_inside_json(const SurveyedPath& key) const {
    return key.parent != &objects_ && (needs_json(*key.parent) || is_inside_json(*key.parent));
  }

  // Lists the columns at and under a key.
  void list_columns(const SurveyedPath& key, Survey& survey) const {
    const bool is_json = needs_json(key);
    const SurveyedPath* inner = &key;
    while (!is_json && inner->items != nullptr) inner = inner->items;
    if (!is_json && !inner->members.empty()) {
      for (const SurveyedPath* member : inner->members) list_columns(*member, survey);
      return;
    }
    SurveyedPath column = *inner;
    column.name = column.path = key.path;
    column.steps = key.steps.size() > 1 ? key.steps : Steps();
    column.lists = std::count(inner->steps.begin(), inner->steps.end(), std::nullopt);
    column.is_unused = !is_json && key.nestings == kObject;
    column.is_json = is_json || column.is_unused;
    // An object that was always empty gets a path inside it, so that reading notices its first key.
    if (column.is_unused && !inference_.columns && std::ranges::count(key.path, '.') < kMostDots)
      column.path += '.';
    column.needs_names = false;
    const uint64_t places = inner->scope != nullptr ? inner->scope->visits
                            : is_in_row(key)        ? rows_.visits
                                                    : objects_.visits;
    if (column.scalars < places) column.evidence.merge(Evidence::of("", '.', {}));
    const bool is_one_or_many = !is_json && key.nestings == (kScalar | kArray);
    if (is_one_or_many) add_single_values(key, column);
    if (is_one_or_many || &key == &rows_) column.path += "[]";
    if (&key == &rows_ && is_json) column.lists = 1;
    if (column.has_strings && !column.has_bare_values &&
        (!column.has_nan || column.evidence.is_text()))
      std::tie(column.evidence, column.notes) =
          std::pair(Evidence::of_string(column.evidence.time_form()), ColumnNotes());
    column.is_nested =
        column.lists > 1 || !column.steps.empty() || is_one_or_many ||
        (column.lists != 0 && (is_in_row(key) || (column.are_flags && column.evidence.has_gaps())));
    survey.columns.push_back(column);
  }

  static void add_single_values(const SurveyedPath& key, SurveyedPath& column) {
    column.is_one_or_many = true;
    column.evidence.merge(key.evidence);
    column.are_flags = key.are_flags && (column.are_flags || column.scalars == 0);
    column.has_strings |= key.has_strings;
    column.has_bare_values |= key.has_bare_values;
    column.has_nan |= key.has_nan;
  }

  // Renames a column such as "[1].x" to "column_1.x".
  void name_by_position(SurveyedColumn& column) const {
    const auto renamed = [&](const std::string& path) {
      if (is_uneven_ && !inference_.dialect.names) return default_name(0) + path;
      const size_t end = path.find(']');
      return concat("column_", path.substr(1, end - 1), path.substr(end + 1));
    };
    column.name = renamed(column.name);
    if (!column.steps.empty()) column.steps[0] = renamed(column.steps[0].value());
  }

  // Picks the columns that names= lists. The names are keys or, with `by_position`, label
  // positions.
  [[nodiscard]] std::vector<SurveyedColumn> picked(std::span<const SurveyedColumn> all,
                                                   std::span<const std::string> names,
                                                   bool by_position) const {
    std::unordered_map<std::string_view, const SurveyedColumn*> by_name;
    for (const SurveyedColumn& column : all) by_name[column.name] = &column;
    std::vector<SurveyedColumn> columns;
    for (const std::string& name : names) {
      const auto found = by_name.find(by_position ? default_name(columns.size()) : name);
      SurveyedColumn& column =
          columns.emplace_back(found != by_name.end() ? *found->second : SurveyedColumn());
      const auto key = outer_.find(name);
      if (column.is_one_or_many ||
          (found == by_name.end() && key != outer_.end() && key->second != nullptr))
        column = {.is_json = true};
      if (found == by_name.end()) column.evidence.merge(Evidence::of("", '.', {}));
      column.name = column.path = name;
      column.steps.clear();
    }
    return columns;
  }

  const Inference& inference_;
  std::deque<SurveyedPath> all_;
  SurveyedPath objects_;  ///< The records that are objects.
  SurveyedPath rows_;     ///< The records that are not.
  std::vector<SurveyedPath*> positions_;
  bool is_uneven_ = false;
  std::vector<const SurveyedPath*> keys_;  ///< The keys outside arrays, in order of appearance.
  std::unordered_map<std::string, SurveyedPath*> outer_;  ///< The same keys, by path.
  std::unordered_map<std::string, SurveyedPath*> inner_;
  uint64_t values_ = 0;
  std::optional<BadRecord> first_fault_;

  // The current record.
  const FileLayout* layout_ = nullptr;
  std::string text_;
  RecordPosition place_;
  JsonScanner* scanner_ = nullptr;
};

}  // namespace

std::unique_ptr<Surveyor> make_json_surveyor(const Inference& inference) {
  return std::make_unique<JsonSurveyor>(inference);
}

}  // namespace rowcast
