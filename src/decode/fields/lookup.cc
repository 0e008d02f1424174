// Lookup: a number for each word.
#include "decode/fields/conversion.h"

namespace rowcast {
namespace {

void validate_lookup(const Field& field, size_t /*columns*/) {
  require(field.values.size() == field.vocabulary.size(), "each word needs one value");
}

void look_up_values(const Cells& cells, const Conversion& with, char* out) {
  const Group& group = with.group;
  const size_t size = size_of(group.field->dtype);
  uint64_t* const hashes = room_for(with.scratch.hashes, cells.count);
  hash_cells(cells, with.kernels, hashes);
  for (uint32_t i = 0; i < cells.count; ++i) {
    const uint32_t number = group.vocabularies[0]->find(cells[i], hashes[i]);
    const uint64_t value =
        number != WordTable::kAbsent ? group.values[number] : group.fill.value_or(0);
    copy_element(out + i * size, &value, size);
    if (number == WordTable::kAbsent && !group.fill) with.failed.push_back(i);
  }
}

Problem explain_lookup(std::string_view cell, const Conversion& /*with*/) {
  return {"not in the vocabulary", concat("expected a word of the vocabulary, found ", shown(cell),
                                          "; add it, or set default=")};
}

constexpr KindOption kLookupOptions[] = {
    {"words", &Field::vocabulary, KindOption::Stored::required}, {"values", &Field::values}};

}  // namespace

const FieldKind kLookupKind = {.name = "lookup",
                               .holds = FieldKind::Holds::words,
                               .usual_dtype = DType::int64,
                               .chooses_dtype = true,
                               .takes_default = true,
                               .options = kLookupOptions,
                               .validate = validate_lookup,
                               .convert = look_up_values,
                               .explain = explain_lookup};

}  // namespace rowcast
