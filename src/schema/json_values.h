// Reads the values of schemas and options from untrusted JSON.
#pragma once

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "schema/dtype.h"
#include "schema/json.h"

namespace rowcast::stored {

[[noreturn]] inline void refuse(const Json& json, std::string_view expected) {
  const std::string found = json.is_structured() ? json.type_name() : json.dump();
  throw std::invalid_argument(concat("must be ", expected, ", not ", printable(clip(found, 60))));
}

inline void read(const Json& json, bool& flag) {
  if (!json.is_boolean()) refuse(json, "true or false");
  flag = json.get<bool>();
}

template <std::integral Integer>
void read(const Json& json, Integer& number) {
  const bool fits = json.is_number_unsigned()
                        ? std::in_range<Integer>(json.get<uint64_t>())
                        : json.is_number_integer() && std::in_range<Integer>(json.get<int64_t>());
  if (!fits)
    refuse(json, std::is_signed_v<Integer> ? "an integer" : "a non-negative integer in range");
  number = json.get<Integer>();
}

inline void read(const Json& json, std::string& text) {
  if (json.is_string()) {
    text = json.get<std::string>();
    return;
  }
  if (!json.contains("bytes") || !json["bytes"].is_array()) refuse(json, "a string");
  for (const Json& element : json["bytes"]) {
    uint8_t byte = 0;
    read(element, byte);
    text += static_cast<char>(byte);
  }
}

inline void read(const Json& json, char& byte) {
  std::string text;
  read(json, text);
  if (text.size() != 1) refuse(json, "one byte");
  byte = text[0];
}

inline void read(const Json& json, DType& dtype) {
  const auto named = dtype_named(json.is_string() ? json.get<std::string>() : "");
  if (!named) refuse(json, "float16/32/64, int8/16/32/64, uint8/16/32/64, bool, str or bytes");
  dtype = *named;
}

inline void read(const Json& json, Column& column) {
  if (json.is_number()) return read(json, column.emplace<int64_t>());
  if (!json.is_string() && !json.is_object()) refuse(json, "a position or a name");
  read(json, column.emplace<std::string>());
}

template <class T>
void read(const Json& json, std::vector<T>& values) {
  if (!json.is_array()) refuse(json, "a list");
  for (const Json& element : json) read(element, values.emplace_back());
}

template <class T>
void read(const Json& json, std::optional<T>& value) {
  if (!json.is_null()) read(json, value.emplace());
}

inline void read(const Json& json, Columns& columns) {
  if (json.is_array()) return read(json, columns.emplace<std::vector<Column>>());
  if (json.contains("slice")) {
    std::vector<std::optional<int64_t>> bounds;
    if (!json["slice"].is_array() || json["slice"].size() != 3) refuse(json, "start, stop, step");
    for (const Json& bound : json["slice"]) read(bound, bounds.emplace_back());
    columns = Slice{bounds[0], bounds[1], bounds[2].value_or(1)};
  } else if (json.contains("range")) {
    std::vector<int32_t> bounds;
    read(json["range"], bounds);
    if (bounds.size() != 2 || int64_t{bounds[1]} - bounds[0] > static_cast<int64_t>(kMostColumns)) {
      refuse(json, "a start and a stop, within the limit of 1,000,000 columns");
    }
    auto& list = columns.emplace<std::vector<Column>>();
    for (int64_t at = bounds[0]; at < bounds[1]; ++at) list.emplace_back(at);
  } else {
    read(json, columns.emplace<Column>());
  }
}

inline Value read_value(const Json& json, DType dtype) {
  if (is_string(dtype)) {
    std::string text;
    read(json, text);
    return text;
  }
  if (json.is_boolean()) return int64_t{json.get<bool>()};
  if (json.is_number_unsigned()) return json.get<uint64_t>();
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_number()) return json.get<double>();
  for (const double special : {std::numeric_limits<double>::quiet_NaN(), HUGE_VAL}) {
    if (json == special_float(special)) return special;
    if (json == special_float(-special)) return -special;
  }
  refuse(json, "a number");
}

// Reads an object's members by key. `finish` rejects the keys that were never asked for, so that a
// misspelt key is an error and not a default.
class Members {
 public:
  explicit Members(const Json& json) : json_(json) {
    if (!json.is_object()) refuse(json, "an object");
  }

  template <class Use>
  bool with(const char* key, Use use) {
    taken_.emplace_back(key);
    if (!json_.contains(key)) return false;
    try {
      use(json_[key]);
    } catch (const std::invalid_argument& fault) {
      throw std::invalid_argument(concat(key, ' ', fault.what()));
    }
    return true;
  }

  template <class T>
  bool take(const char* key, T& value) {
    return with(key, [&](const Json& json) { read(json, value); });
  }

  template <class T>
  void need(const char* key, T& value) {
    if (!take(key, value)) throw std::invalid_argument(concat(key, " is missing"));
  }

  template <class Enum, size_t kCount>
  bool choose(const char* key, const std::array<std::string_view, kCount>& names, Enum& choice) {
    return with(key, [&](const Json& json) {
      std::string name;
      read(json, name);
      const auto found = std::ranges::find(names, name);
      if (found == names.end()) {
        std::string known;
        for (const std::string_view each : names) known += concat(known.empty() ? "" : ", ", each);
        refuse(json, concat("one that this release knows (", known, ')'));
      }
      choice = static_cast<Enum>(found - names.begin());
    });
  }

  void finish() const {
    for (const auto& member : json_.items()) {
      if (std::ranges::find(taken_, member.key()) == taken_.end()) {
        throw std::invalid_argument(concat("has the unknown key ", shown(member.key())));
      }
    }
  }

 private:
  const Json& json_;
  std::vector<std::string_view> taken_;
};

// Bounds the depth and the keys per object before parsing, since copying a JSON value recurses, and
// building an ordered object takes quadratic time.
inline void check_shape(std::string_view text) {
  std::vector<size_t> keys;  // The key count of each open object or list.
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') in_string = !in_string;
    if (in_string) {
      if (text[i] == '\\') ++i;
    } else if (text[i] == '[' || text[i] == '{') {
      keys.push_back(0);
      if (keys.size() > 16)
        throw std::invalid_argument("not a rowcast schema: it nests too deeply");
    } else if (!keys.empty() && (text[i] == ']' || text[i] == '}')) {
      keys.pop_back();
    } else if (!keys.empty() && text[i] == ':' && ++keys.back() > 64) {
      throw std::invalid_argument("not a rowcast schema: an object has too many keys");
    }
  }
}

inline Json parse(std::string_view text) {
  check_shape(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& fault) {
    throw std::invalid_argument(
        concat("not a rowcast schema: ", printable(clip(fault.what(), 200))));
  }
}

inline Dialect read_dialect(Members& members) {
  Dialect dialect;
  std::array<std::string_view, kFormats.size()> names;
  std::ranges::transform(kFormats, names.begin(), &FormatTraits::name);
  if (Format format{}; members.choose("format", names, format)) dialect.format = format;
  std::optional<std::string> delimiter;
  members.take("delimiter", delimiter);
  if (delimiter) set_delimiter(dialect, *delimiter);
  each_option(dialect, [&](const char* key, auto& option) { members.take(key, option); });
  return dialect;
}

}  // namespace rowcast::stored
