// The kinds of field. Each is one file in decode/fields/, and one entry of kKinds.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "rowcast/schema.h"

namespace rowcast {

struct Cells;
struct Conversion;
struct Problem;

/// An option that only one kind has, as a schema's JSON stores it.
struct KindOption {
  enum class Stored : uint8_t { always, if_changed, required };
  /// Stands for a Vocab's words, which are in SchemaData::tables and not in the Field.
  struct Vocabularies {};

  const char* key;
  std::variant<uint32_t Field::*, std::string Field::*, Field::TimeUnit Field::*,
               std::vector<uint64_t> Field::*, std::vector<std::string> Field::*,
               std::vector<Value> Field::*, TokenOptions Field::*, Vocabularies>
      member;
  Stored stored = Stored::always;
};

/// One kind of field: its properties, its options and its conversion.
struct FieldKind {
  enum class Holds : uint8_t {
    numbers,  ///< Detection takes a word above such cells for a header.
    times,
    words,  ///< Spaces around such cells are significant.
  };

  std::string_view name;  ///< Its "type" in a schema's JSON.
  Holds holds;
  DType usual_dtype;
  bool chooses_dtype = false;
  bool takes_default = false;
  bool fits_in_list = true;
  bool merges = false;  ///< Several one-column fields may share one Group.
  std::span<const KindOption> options;
  /// Throws for a bad option. `columns` is how many the field lists, or 0 for a slice.
  void (*validate)(const Field& field, size_t columns) = nullptr;
  /// Writes a value for each cell, and lists the cells that have none in `failed`.
  void (*convert)(const Cells& cells, const Conversion& conversion, char* out) = nullptr;
  /// Says why a cell failed.
  Problem (*explain)(std::string_view cell, const Conversion& conversion) = nullptr;
};

extern const FieldKind kNumberKind, kDigitsKind, kTextKind, kHashKind, kVocabKind, kTimeKind,
    kLookupKind, kJsonKind, kTokensKind, kChatKind;

/// In the order of Field::Kind.
inline constexpr std::array kKinds = {&kNumberKind, &kDigitsKind, &kTextKind,   &kHashKind,
                                      &kVocabKind,  &kTimeKind,   &kLookupKind, &kJsonKind,
                                      &kTokensKind, &kChatKind};

inline const FieldKind& kind_of(const Field& field) {
  return *kKinds.at(static_cast<size_t>(field.kind));
}
inline bool holds_words(const Field& field) {
  return kind_of(field).holds == FieldKind::Holds::words;
}
inline bool is_tokenized(const Field& field) {
  return field.kind == Field::Kind::tokens || field.kind == Field::Kind::chat;
}
/// Whether the field takes a value's raw JSON text.
inline bool takes_json(const Field& field) {
  return field.kind == Field::Kind::json ||
         (field.kind == Field::Kind::chat && std::holds_alternative<Column>(field.columns));
}
inline bool holds_numbers(const Field& field) {
  return kind_of(field).holds == FieldKind::Holds::numbers;
}

}  // namespace rowcast
