#include "format/json/keys.h"

#include <bit>
#include <map>

#include "schema/require.h"

namespace rowcast {

JsonKeys::JsonKeys(const Plan& plan) : nestings(plan.shape.width) {
  const std::vector<std::string>& names = plan.shape.names;
  for (size_t i = 0; i < plan.positions.size(); ++i) {
    const Field& field = plan.schema->fields[i];
    const uint8_t own = pairs_of(field) != nullptr  ? kScalar | kObject
                        : !field.list               ? kScalar
                        : field.list->has_separator ? kScalar | kArray
                                                    : kArray;
    for (const uint32_t column : plan.positions[i]) {
      uint8_t& all = nestings[column];
      all = all == 0 ? own : all & own;
      require(all != 0, "field ", shown(field.name), " and another take ", shown(names[column]),
              " as values of different kinds");
    }
  }
  std::map<std::string_view, uint32_t> objects = {{"", 0}};  // By their path, with its last dot.
  std::map<std::pair<uint32_t, std::string_view>, Key> keys;
  for (uint32_t column = 0; column < names.size(); ++column) {
    const std::string_view name = names[column];
    require(std::ranges::count(name, '.') <= kMostDots, "the key ", shown(name),
            " is over the limit of ", kMostDots, " dots");
    std::vector<size_t> starts = {0};
    for (size_t end = 0; end <= name.size(); ++end) {
      if (end < name.size() && name[end] != '.') continue;
      for (const size_t start : starts) {
        Key& key = keys[{objects.at(name.substr(0, start)), name.substr(start, end - start)}];
        if (end == name.size()) {
          key.column = column;
        } else {
          key.object = objects.emplace(name.substr(0, end + 1), objects.size()).first->second;
        }
      }
      starts.push_back(end + 1);
    }
  }
  objects_ = static_cast<uint32_t>(objects.size());
  slots_.resize(std::bit_ceil(4 * keys.size() + 16));
  for (auto [place, key] : keys) {
    std::tie(key.parent, key.text) = place;
    key.text.copy(reinterpret_cast<char*>(&key.start), sizeof key.start);
    size_t at = place_of(key.parent, key.text, key.start);
    while (slots_[at % slots_.size()].parent != kNone) ++at;
    slots_[at % slots_.size()] = key;
  }
}

}  // namespace rowcast
