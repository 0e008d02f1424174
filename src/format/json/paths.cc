#include "format/json/paths.h"

#include <bit>
#include <charconv>
#include <map>

#include "schema/require.h"

namespace rowcast {

// One field's reading of one column.
struct JsonRoute {
  std::string_view name;
  uint32_t cell = 0;
  const Field* field = nullptr;  ///< Null for a column that is listed, and not read.
  const Treatment* treatment = nullptr;
  std::vector<const ListOptions*> lists;
  uint32_t first_list = 0;  ///< The index of its outermost ItemList. Deeper ones follow.
};

// A value's progress along a route.
struct JsonCursor {
  uint32_t route;
  uint32_t at;     ///< An offset in the route's name.
  uint32_t depth;  ///< How many lists the value is inside.
  bool is_start = false;

  auto operator<=>(const JsonCursor&) const = default;
};

using JsonCursors = std::vector<JsonCursor>;

namespace {

struct Bracket {
  uint32_t size;
  std::optional<uint32_t> index;
};

// Parses `[]` or `[3]` at the start of `text`, if the end or another step follows it.
std::optional<Bracket> bracket_at(std::string_view text) {
  if (!text.starts_with('[')) return std::nullopt;
  uint32_t index = 0;
  const auto [end, error] = std::from_chars(text.begin() + 1, text.end(), index);
  const bool has_index = end != text.begin() + 1;
  const std::string_view rest(end, text.end());
  if ((has_index && error != std::errc()) ||
      !(rest == "]" || rest.starts_with("].") || rest.starts_with("][")))
    return std::nullopt;
  return Bracket{static_cast<uint32_t>(end + 1 - text.begin()),
                 has_index ? std::optional(index) : std::nullopt};
}

bool is_one_value(const Field& field, const Treatment& treatment) {
  return !field.list && !takes_json(field) && !treatment.marks_objects;
}

}  // namespace

class JsonPaths::Compiler {
 public:
  Compiler(std::span<const JsonRoute> routes, bool has_brackets, JsonPaths& paths)
      : routes_(routes), has_brackets_(has_brackets), paths_(paths) {}

  void compile(const Plan& plan) {
    JsonCursors start;
    for (uint32_t i = 0; i < routes_.size(); ++i) start.push_back({i, 0, 0, true});
    node_of(start);
    if (plan.shape.syntax.by_position) add_positions(plan);
    paths_.slots_.resize(std::bit_ceil(4 * keys_.size() + 16));
    for (Key key : keys_) {
      key.text.copy(reinterpret_cast<char*>(&key.start), sizeof key.start);
      key.plain = paths_.nodes[key.node].plain;
      const auto needs_escape = [](char c) {
        return static_cast<uint8_t>(c) < ' ' || c == '"' || c == '\\';
      };
      if (const std::string written = concat('"', key.text, "\":");
          written.size() <= sizeof key.written && std::ranges::none_of(key.text, needs_escape)) {
        written.copy(reinterpret_cast<char*>(&key.written), written.size());
        std::memset(&key.mask, 0xFF, written.size());
      }
      size_t at = place_of(key.parent, key.text, key.start);
      while (paths_.slots_[at % paths_.slots_.size()].parent != kNone) ++at;
      paths_.slots_[at % paths_.slots_.size()] = key;
    }
  }

 private:
  // The cursors of a value's children.
  struct Next {
    std::map<std::string_view, JsonCursors> keys;
    std::map<uint32_t, JsonCursors> indexed;
    JsonCursors items;
  };

  void add_positions(const Plan& plan) {
    std::map<uint32_t, JsonCursors> positions;
    for (uint32_t i = 0; i < routes_.size(); ++i)
      positions[plan.column_of(routes_[i].cell)].push_back(
          {i, static_cast<uint32_t>(routes_[i].name.size()), 0});
    for (const auto& [position, cursors] : positions) {
      const uint32_t node = node_of(cursors);
      paths_.nodes[0].indexed.emplace_back(position, node);
    }
    paths_.nodes[0].nestings |= kArray;
  }

  [[nodiscard]] std::optional<Bracket> bracket(std::string_view name, size_t at) const {
    const bool has_steps = has_brackets_ && name.substr(at).starts_with('[') &&
                           std::ranges::count(name, '[') <= ptrdiff_t{kDeepestNesting};
    return has_steps ? bracket_at(name.substr(at)) : std::nullopt;
  }

  void add_taker(Node& node, const JsonCursor& cursor, Taker::Role role, uint8_t nestings) const {
    const JsonRoute& route = routes_[cursor.route];
    const Target target{cursor.depth == 0 ? kNone : route.first_list + cursor.depth - 1,
                        route.cell};
    const auto is_same = [&](const Taker& taker) {
      return taker.target.list == target.list && taker.target.column == target.column;
    };
    if (std::ranges::any_of(node.takers, is_same)) return;
    node.takers.push_back({role, target, route.first_list + cursor.depth, holds_words(*route.field),
                           route.treatment->has_nulls});
    if (role >= Taker::Role::list) node.lists.push_back(node.takers.back());
    node.takes_strings |= role != Taker::Role::json;
    node.nestings &= nestings;
    require(node.nestings != 0, "field ", shown(route.field->name), " and another take ",
            shown(route.name.substr(0, cursor.at)), " as values of different kinds");
  }

  // Adds an array step. The route continues in the array's items, from offset `after` in its name.
  void add_list(Node& node, Next& next, const JsonCursor& cursor, uint32_t after) const {
    const JsonRoute& route = routes_[cursor.route];
    if (route.field == nullptr) return next.items.push_back({cursor.route, after, 0});
    if (cursor.depth == route.lists.size() || pairs_of(*route.field) != nullptr) {
      node.needs_list = true;
      return;
    }
    const JsonCursor item{cursor.route, after, cursor.depth + 1};
    next.items.push_back(item);
    const bool is_last = after == route.name.size();
    const bool splits = is_last && route.lists[cursor.depth]->has_separator;
    const bool wraps = is_last && !splits && after != cursor.at &&
                       item.depth == route.lists.size() && !route.treatment->marks_objects &&
                       route.field->kind != Field::Kind::json;
    add_taker(node, cursor, wraps ? Taker::Role::one_or_many : Taker::Role::list,
              kArray | (splits || wraps ? kScalar : 0));
  }

  void add_end(Node& node, Next& next, const JsonCursor& cursor) const {
    using enum Taker::Role;
    const JsonRoute& route = routes_[cursor.route];
    if (route.field == nullptr) {
      node.is_whole = true;
      return;
    }
    if (pairs_of(*route.field) != nullptr) return add_taker(node, cursor, pairs, kScalar | kObject);
    if (cursor.depth < route.lists.size()) return add_list(node, next, cursor, cursor.at);
    if (route.treatment->marks_objects) return add_taker(node, cursor, marker, kObject);
    if (!takes_json(*route.field)) return add_taker(node, cursor, value, kScalar);
    add_taker(node, cursor, json, kScalar | kArray | kObject);
    node.is_whole = true;
  }

  // Advances one cursor, and returns the Nesting bits that its next steps go into.
  uint8_t follow(Node& node, Next& next, const JsonCursor& cursor) const {
    const std::string_view name = routes_[cursor.route].name;
    if (cursor.at == name.size() && !cursor.is_start) {
      add_end(node, next, cursor);
      return routes_[cursor.route].field == nullptr ? kScalar | kArray | kObject : 0;
    }
    const std::optional<Bracket> step = bracket(name, cursor.at);
    if (step && step->index) {
      next.indexed[*step->index].push_back({cursor.route, cursor.at + step->size, cursor.depth});
    } else if (step) {
      add_list(node, next, cursor, cursor.at + step->size);
    }
    if (step && !cursor.is_start) return kArray;
    const uint32_t start = cursor.is_start ? 0 : cursor.at + 1;
    for (uint32_t end = start; end <= name.size(); ++end) {
      if (end == name.size() || name[end] == '.' || bracket(name, end))
        next.keys[name.substr(start, end - start)].push_back({cursor.route, end, cursor.depth});
    }
    return kObject | (step ? kArray : 0);
  }

  uint32_t node_of(JsonCursors cursors) {
    constexpr size_t kMostCursors = 16 * kMostColumns;
    if (cursors.empty()) return kNone;
    std::ranges::sort(cursors);
    require((work_ += cursors.size()) <= kMostCursors,
            "the paths combine in too many ways; use fewer positions in them");
    const auto [entry, is_new] = numbers_.try_emplace(std::move(cursors), paths_.nodes.size());
    const uint32_t number = entry->second;
    if (!is_new) return number;
    paths_.nodes.emplace_back();

    Node node{.nestings = kScalar | kArray | kObject};
    Next next;
    uint8_t steps = 0;
    for (const JsonCursor& cursor : entry->first) steps |= follow(node, next, cursor);
    if (node.takers.empty()) node.nestings = steps;
    if (number == 0) node.nestings |= kObject;
    node.has_keys = !next.keys.empty();
    if (node.takers.size() == 1 && node.takers[0].role == Taker::Role::value && steps == 0)
      node.plain = node.takers[0].target;
    for (auto& [key, own] : next.keys) {
      const uint32_t child = node_of(std::move(own));
      keys_.push_back({.text = key, .parent = number, .node = child});
    }
    for (auto& [index, own] : next.indexed) {
      own.insert(own.end(), next.items.begin(), next.items.end());
      node.indexed.emplace_back(index, node_of(std::move(own)));
    }
    node.items = node_of(std::move(next.items));

    node.has_plain_items = node.lists.size() == 1 && node.indexed.empty() && !node.needs_list &&
                           paths_.nodes[node.items].is_plain();
    paths_.nodes[number] = std::move(node);
    return number;
  }

  std::span<const JsonRoute> routes_;
  bool has_brackets_;
  JsonPaths& paths_;
  std::map<JsonCursors, uint32_t> numbers_;
  std::vector<Key> keys_;
  size_t work_ = 0;
};

void JsonPaths::prepare(Plan& plan) {
  const std::vector<std::string>& names = plan.shape.names;
  auto paths = std::make_shared<JsonPaths>();
  std::vector<JsonRoute> routes;
  std::vector<uint32_t> first_routes(names.size(), kNone);
  for (size_t i = 0; i < plan.positions.size(); ++i) {
    const Field& field = plan.schema->fields[i];
    const Treatment& treatment = plan.schema->treatment(i);
    for (uint32_t& cell : plan.positions[i]) {
      const uint32_t column = cell;
      if (column == kOutside) continue;
      if (first_routes[column] == kNone) {
        first_routes[column] = static_cast<uint32_t>(routes.size());
      } else {
        const JsonRoute& first = routes[first_routes[column]];
        if (is_one_value(field, treatment) && is_one_value(*first.field, *first.treatment) &&
            holds_words(field) == holds_words(*first.field))
          continue;
        cell = plan.tile_width();
        plan.copies.push_back(column);
      }
      const JsonRoute& route =
          routes.emplace_back(JsonRoute{names[column], cell, &field, &treatment, lists_of(field),
                                        static_cast<uint32_t>(paths->has_lists.size())});
      for (size_t depth = 1; depth <= route.lists.size(); ++depth)
        paths->has_lists.push_back(depth < route.lists.size() ? 1 : 0);
      if (route.name.find('[') != std::string_view::npos) paths->bracketed.push_back(cell);
    }
  }
  for (uint32_t column = 0; column < names.size(); ++column) {
    require(std::ranges::count(names[column], '.') <= kMostDots, "the key ", shown(names[column]),
            " is over the limit of ", kMostDots, " dots");
    if (first_routes[column] == kNone) routes.push_back({names[column], column});
  }
  Compiler(routes, true, *paths).compile(plan);
  if (!paths->bracketed.empty()) {
    paths->literal = std::make_unique<JsonPaths>();
    Compiler(routes, false, *paths->literal).compile(plan);
  }
  plan.paths = std::move(paths);
}

}  // namespace rowcast
