// Finds the cells of JSON records: the values that a plan's paths lead to.
#include <algorithm>

#include "base/text.h"
#include "format/json/json.h"
#include "format/json/paths.h"
#include "format/json/scanner.h"

namespace rowcast {
namespace {

class JsonSearch {
  using Node = JsonPaths::Node;
  using Role = JsonPaths::Taker::Role;
  using Taker = JsonPaths::Taker;
  using Target = JsonPaths::Target;
  static constexpr uint32_t kNone = JsonPaths::kNone;

 public:
  // The tile's storage has the text, padding, the "1" that markers point to, and then the spill.
  explicit JsonSearch(Tile& tile)
      : tile_(tile),
        schema_(*tile.plan->schema),
        found_(tile.found),
        text_(tile.text()),
        marker_(text_ + tile.size + kPadding),
        items_(found_.items.data()),
        scanner_(text_, tile.text() + tile.size + kPadding + 1, tile.kernels, found_.fault,
                 schema_.dialect.replace_surrogates.value_or(false)) {
    tile.text()[tile.size + kPadding] = '1';
  }

  bool search(size_t row) {
    const JsonPaths& paths = *tile_.plan->paths;
    char* const spill = scanner_.spill();
    if (record(row, paths)) return true;
    if (!paths.literal) return false;
    // Reading brackets as steps failed, but the record may have keys that contain them literally.
    const FormatFault fault = found_.fault;
    const bool met_unsampled = found_.met_unsampled;
    scanner_.spill() = spill;
    clear(row);
    if (record(row, *paths.literal) &&
        std::ranges::all_of(paths.bracketed, [&](uint32_t cell) { return before_[cell] != 0; }))
      return true;
    std::tie(found_.fault, found_.met_unsampled) = std::tie(fault, met_unsampled);
    return false;
  }

  void clear(size_t row) {
    tile_.blank(row * tile_.width, tile_.width);
    std::fill_n(&found_.nested[row * tile_.width], tile_.width, Nested());
  }

 private:
  [[gnu::always_inline]] bool record(size_t row, const JsonPaths& paths) {
    paths_ = &paths;
    before_ = &found_.cells.before[row * tile_.width];
    end_ = &found_.cells.end[row * tile_.width];
    nested_ = &found_.nested[row * tile_.width];
    visit_ = ++found_.last_visit;
    record_end_ = text_ + tile_.row_ends[row];
    return scanner_.record(text_ + tile_.row_start(row), record_end_, [&](const char* at) {
      return *at == '{' && takes_objects_ ? members(at, 0) : other_record(at);
    });
  }

  [[gnu::noinline]] const char* other_record(const char* at) {
    const Node& root = paths_->nodes[0];
    if (*at == '{')
      return scanner_.fail(at, "an array", "not an array",
                           "in an object a column is a key, not a position");
    if ((root.nestings & kArray) == 0) {
      return scanner_.fail(
          at,
          tile_.plan->shape.syntax.format == Format::jsonl
              ? "an object on each line (comment= or skip_rows= passes over others)"
              : "an object",
          "not an object");
    }
    if (root.indexed.empty()) return any_value(at, 0);
    // A scalar is a row with one column.
    size_t count = 1;
    const char* const after = *at == '['                   ? items(at, root, count)
                              : root.indexed[0].first == 0 ? value(at, root.indexed[0].second)
                                                           : scanner_.skip(at);
    const bool is_counted =
        tile_.plan->shape.syntax.by_position || schema_.unsampled == Unsampled::columns;
    const size_t width = root.indexed.back().first + 1;
    if (after == nullptr || !is_counted || count == width) return after;
    found_.met_unsampled |= schema_.unsampled != Unsampled::nothing;
    return scanner_.fail(at, concat("an array of ", counted(width, "item")),
                         "wrong number of fields",
                         R"(for arrays of any length, use a List whose column is "[]")");
  }

  // Keys mostly come in one order, and checking a guess is quicker than finding and hashing one.
  const char* members(const char* at, uint32_t node) {
    const std::span<const JsonPaths::Key> slots = paths_->slots();
    uint32_t* const next_keys = found_.next_keys.data();
    size_t previous = 2 * slots.size() + node;
    return scanner_.members(
        at, [&](const char* member) __attribute__((always_inline)) -> const char* {
          size_t slot = next_keys[previous] & (slots.size() - 1);
          const char* value = member + slots[slot].text.size() + 3;
          if (slots[slot].is_at(member) && slots[slot].parent == node) {
            value = JsonScanner::skip_space(value);
          } else {
            std::string_view name;
            value = scanner_.key(member, name);
            if (value == nullptr) return nullptr;
            const JsonPaths::Key* const found = paths_->find(node, name);
            if (found == nullptr) {
              if (previous < slots.size()) previous += slots.size();
              return scanner_.blamed(unwanted(value, node), name);
            }
            next_keys[previous] = static_cast<uint32_t>(slot = found - slots.data());
          }
          const JsonPaths::Key& key = slots[previous = slot];
          const bool is_usual = key.plain.column != kNone && before_of(key.plain) == 0 &&
                                JsonScanner::nesting_at(value) == kScalar;
          return scanner_.blamed(
              is_usual ? plain_value(value, key.plain, key.node) : any_value(value, key.node),
              key.text);
        });
  }

  const char* unwanted(const char* at, uint32_t parent) {
    if (schema_.unsampled >= (parent == 0 ? Unsampled::columns : Unsampled::inner_columns) &&
        !paths_->nodes[parent].is_whole) {
      found_.met_unsampled = true;
      if (schema_.is_final)
        return scanner_.fail(at, "only the keys that the sample had", "key not in the sample",
                             "list the keys that you want in columns=, or give a schema");
    }
    return scanner_.skip(at);
  }

  uint32_t& before_of(Target target) {
    if (target.list == kNone) return before_[target.column];
    return items_[target.list].cells.before[items_[target.list].count - 1];
  }

  [[gnu::always_inline]] void set(Target target, const char* begin, const char* end) {
    ItemList* const list = target.list == kNone ? nullptr : &items_[target.list];
    const uint32_t at = list != nullptr ? list->count - 1 : target.column;
    (list != nullptr ? list->cells.before.data() : before_)[at] =
        static_cast<uint32_t>(begin - text_) - 1;
    (list != nullptr ? list->cells.end.data() : end_)[at] = static_cast<uint32_t>(end - text_);
  }

  // Gives the taker's cell the last `count` items of its ItemList.
  void set_items(const Taker& taker, Nesting nesting, uint32_t count) {
    const auto [list, column] = taker.target;
    (list == kNone ? nested_[column] : items_[list].nested[items_[list].count - 1]) = {
        nesting, items_[taker.items].count - count, count, taker.items};
  }

  [[gnu::always_inline]] const char* plain_value(const char* at, Target target, uint32_t node) {
    JsonScalar value{};
    at = scanner_.scalar<true>(at, value);
    if (at == nullptr) return nullptr;
    // Python writes NaN for text that is missing.
    if (value.kind == JsonScalar::Kind::nan && paths_->nodes[node].takers[0].holds_words)
      value.begin = value.end;
    set(target, value.begin, value.end);
    return at;
  }

  [[gnu::always_inline]] const char* value(const char* at, uint32_t node) {
    const Target plain = paths_->nodes[node].plain;
    return plain.column != kNone && JsonScanner::nesting_at(at) == kScalar
               ? plain_value(at, plain, node)
               : any_value(at, node);
  }

  [[gnu::noinline]] const char* any_value(const char* at, uint32_t number) {
    const Node& node = paths_->nodes[number];
    const auto is_set = [&](const Taker& taker) { return before_of(taker.target) != 0; };
    if (std::ranges::any_of(node.takers, is_set) ||
        (node.has_keys && std::exchange(found_.visits[number], visit_) == visit_))
      return scanner_.fail(at, "one value, but the key is repeated", "repeated key");
    const Nesting nesting = JsonScanner::nesting_at(at);
    if ((node.nestings & nesting) == 0 && *at != 'n') return wrong_kind(at, node, nesting);
    if (nesting == kScalar) return scalar(at, node);
    size_t count = 0;
    const char* const after = nesting == kArray ? items(at, node, count) : object(at, number);
    for (const Taker& taker : node.takers) {
      if (after == nullptr) break;
      taker.role == Role::marker ? set(taker.target, marker_, marker_ + 1)
                                 : set(taker.target, at, after);
    }
    return after;
  }

  const char* scalar(const char* at, const Node& node) {
    JsonScalar value{};
    const char* const after =
        node.takes_strings ? scanner_.scalar<true>(at, value) : scanner_.scalar<false>(at, value);
    if (after == nullptr) return nullptr;
    const bool is_null = value.kind == JsonScalar::Kind::null;
    for (const Taker& taker : node.takers) {
      const bool is_missing = is_null || (value.kind == JsonScalar::Kind::nan && taker.holds_words);
      const bool wraps = taker.role == Role::one_or_many && !is_missing;
      if (wraps) {
        items_[taker.items].add();
        set_items(taker, kArray, 1);
        set({taker.items}, value.begin, value.end);
      }
      if (taker.role == Role::json ? !(is_null && taker.has_nulls) : wraps) {
        set(taker.target, at, after);
      } else {
        set(taker.target, is_missing ? value.end : value.begin, value.end);
      }
    }
    return after;
  }

  const char* object(const char* at, uint32_t number) {
    const Node& node = paths_->nodes[number];
    const auto is_of_pairs = [](const Taker& taker) { return taker.role == Role::pairs; };
    if (std::ranges::none_of(node.takers, is_of_pairs)) return members(at, number);
    if (node.has_keys) return wrong_kind(at, node, kObject);
    uint32_t count = 0;
    const char* const after = scanner_.object(at, [&](std::string_view key, const char* item) {
      if (JsonScanner::nesting_at(item) != kScalar)
        return refuse_kind(item, "items that are numbers or strings");
      JsonScalar value{};
      item = scanner_.scalar<true>(item, value);
      if (item == nullptr || value.kind == JsonScalar::Kind::null) return item;
      for (const Taker& taker : node.takers) {
        if (!is_of_pairs(taker)) continue;
        ItemList& list = items_[taker.items];
        list.make_room(2);
        list.cells.set(list.count++, text_, key);
        list.cells.set(list.count++, text_, value.text());
      }
      count += 2;
      return item;
    });
    for (const Taker& taker : node.takers) {
      if (is_of_pairs(taker)) set_items(taker, kObject, count);
    }
    return after;
  }

  const char* items(const char* at, const Node& node, size_t& total) {
    if (node.needs_list)
      return scanner_.fail(at, "one value", "wrong kind of value",
                           "each [] in a path needs a List around its field");
    uint32_t count = 0;
    const char* after = nullptr;
    if (node.items == kNone && node.indexed.empty()) return scanner_.skip(at);
    if (node.has_plain_items) {
      ItemList& list = room_for_numbers(at, node);
      after =
          scanner_.numbers(at, &list.cells.before[list.count], &list.cells.end[list.count], count);
      list.count += count;
    } else if (node.lists.size() == 1 && node.indexed.empty()) {
      after = number_lists(at, node, count);
    }
    if (after == nullptr) {
      const uint64_t visit = visit_;
      auto indexed = node.indexed.begin();
      after = scanner_.array(at, [&](const char* item) __attribute__((always_inline)) {
        for (const Taker& taker : node.lists) items_[taker.items].add();
        visit_ = ++found_.last_visit;
        const bool is_indexed = indexed != node.indexed.end() && indexed->first == count;
        const uint32_t own = is_indexed ? indexed++->second : node.items;
        ++count;
        return own == kNone ? scanner_.skip(item) : value(item, own);
      });
      visit_ = visit;
    }
    for (const Taker& taker : node.lists) set_items(taker, kArray, count);
    total = count;
    return after;
  }

  ItemList& room_for_numbers(const char* at, const Node& array) {
    ItemList& list = items_[array.lists[0].items];
    // An item takes two bytes at least.
    list.make_room((record_end_ - at) / 2);
    return list;
  }

  // Reads an array of arrays of numbers with a kernel. Returns null, with no fault, if it cannot.
  const char* number_lists(const char* at, const Node& node, uint32_t& count) {
    const Node& inner = paths_->nodes[node.items];
    if (!inner.has_plain_items || inner.takers.size() != 1) return nullptr;
    ItemList& numbers = room_for_numbers(at, inner);
    uint32_t* const before = &numbers.cells.before[numbers.count];
    uint32_t* const end = &numbers.cells.end[numbers.count];
    uint32_t* const ends = room_for(tile_.offsets, (record_end_ - at) / 4);
    const char* const after = scanner_.number_lists(at, before, end, ends, count);
    if (after == nullptr) return nullptr;
    ItemList& lists = items_[node.lists[0].items];
    lists.make_room(count);
    const auto [known, list] = std::pair(numbers.count, inner.lists[0].items);
    for (uint32_t i = 0, first = 0, to = lists.count; i < count; first = ends[i++], ++to) {
      lists.nested[to] = {kArray, known + first, ends[i] - first, list};
      lists.cells.before[to] = before[first] - 1;
      lists.cells.end[to] = end[ends[i] - 1] + 1;
    }
    lists.count += count;
    numbers.count += ends[count - 1];
    return after;
  }

  const char* wrong_kind(const char* at, const Node& node, Nesting nesting) {
    const bool is_item = !node.takers.empty() && node.takers[0].target.list != kNone;
    return refuse_kind(
        at, nesting == kObject && node.has_keys
                ? "no object, since one field takes it whole and another a key of it"
            : (node.nestings & kArray) != 0  ? "an array"
            : node.nestings == kObject       ? "an object"
            : (node.nestings & kObject) != 0 ? "an object or a string"
            : is_item && nesting == kArray
                ? "items that are numbers or strings (a List of Lists takes arrays)"
            : is_item
                ? "items that are numbers or strings (a path such as m[].key goes into objects)"
            : nesting == kArray ? "one value (a List takes an array)"
                                : "one value (a dotted path goes into an object)");
  }

  // Fails on a value of the wrong kind. If the kinds were inferred, the sample missed this one.
  const char* refuse_kind(const char* at, std::string_view expected) {
    if (scanner_.skip(at) == nullptr) return nullptr;
    found_.met_unsampled |= schema_.unsampled != Unsampled::nothing;
    return scanner_.fail(at, expected, "wrong kind of value",
                         schema_.is_final ? "its kind was inferred from a sample: leave it out "
                                            "with columns=, or give a schema that has Json for it"
                         : *at == '[' && expected == "an object"
                             ? "a path goes through an array by [], as in m[].c"
                             : "Json takes a value of any kind");
  }

  Tile& tile_;
  const SchemaData& schema_;
  FoundCells& found_;
  const char* const text_;
  const char* const marker_;
  ItemList* const items_;
  const bool takes_objects_ =
      !tile_.plan->shape.syntax.by_position || schema_.dialect.names.has_value();
  JsonScanner scanner_;

  // The current record.
  const JsonPaths* paths_ = nullptr;
  uint32_t* before_ = nullptr;
  uint32_t* end_ = nullptr;
  Nested* nested_ = nullptr;
  const char* record_end_ = nullptr;
  uint64_t visit_ = 0;  ///< A serial number for the current record or array item.
};

}  // namespace

void find_json_cells(Tile& tile, std::span<uint8_t> bad_rows) {
  const JsonPaths& paths = *tile.plan->paths;
  FoundCells& found = tile.found;
  room_for(tile.storage, 2 * size_t{tile.size} + 3 * kPadding);
  tile.list_cells();
  tile.blank(0, found.all.count);
  found.nested.resize(found.all.count);
  for (const JsonPaths* each = &paths; each != nullptr; each = each->literal.get()) {
    room_for(found.visits, each->nodes.size());
    room_for(found.next_keys, 2 * each->slots().size() + each->nodes.size());
  }
  found.items.resize(paths.has_lists.size());
  for (size_t i = 0; i < found.items.size(); ++i) {
    std::tie(found.items[i].count, found.items[i].has_lists) =
        std::pair(0, paths.has_lists[i] != 0);
    found.items[i].make_room(0);
  }
  found.is_utf8 = true;
  const bool is_all_utf8 = tile.kernels != nullptr && tile.kernels->is_utf8(tile.text(), tile.size);
  JsonSearch search(tile);
  for (size_t row = 0; row < tile.rows(); ++row) {
    const auto [begin, end] = std::pair(tile.row_start(row), tile.row_ends[row]);
    tile.text()[end] = '\0';
    if (!is_all_utf8 && !is_utf8({tile.text() + begin, tile.text() + end})) {
      found.fault = {begin, "not UTF-8", "UTF-8 (set encoding= to the file's)"};
    } else if (search.search(row)) {
      continue;
    }
    bad_rows[row] = 1;
    search.clear(row);
  }
}

}  // namespace rowcast
