// Vocab: indices, equal to those of Keras' StringLookup.
#include "decode/fields/conversion.h"

namespace rowcast {
namespace {

void convert_words(const Cells& cells, const Conversion& with, char* values) {
  constexpr size_t kAhead = 16;
  const Group& group = with.group;
  const uint64_t oov = group.field->oov_buckets;
  auto* const out = reinterpret_cast<uint64_t*>(values);
  hash_cells(cells, with.kernels, out);
  const auto find_all = [&](auto table_of) {
    for (uint32_t i = 0; i < cells.count; ++i) {
      if (i + kAhead < cells.count) table_of(i + kAhead)->prefetch(out[i + kAhead]);
      const uint32_t number = table_of(i)->find(cells[i], out[i]);
      const uint64_t unknown = oov > 1 ? out[i] % oov : 0;
      out[i] = number != WordTable::kAbsent ? oov + number : unknown;
      if (oov == 0 && number == WordTable::kAbsent) with.failed.push_back(i);
    }
  };
  if (group.vocabularies.size() == 1)
    return find_all([table = group.vocabularies[0].get()](size_t) { return table; });
  const WordTable** const tables = room_for(with.scratch.tables, cells.count);
  for (size_t i = 0, cell = 0, column = 0; i < cells.count;
       column = column + 1 == group.width ? 0 : column + 1) {
    const size_t end = with.list_ends.empty() ? i + 1 : with.list_ends[cell++];
    for (; i < end; ++i) tables[i] = group.vocabularies[column].get();
  }
  find_all([tables](size_t i) { return tables[i]; });
}

Problem explain_word(std::string_view cell, const Conversion& /*with*/) {
  return {"not in the vocabulary", concat("expected a word of the vocabulary, found ", shown(cell),
                                          "; add it, or set oov_buckets=1")};
}

constexpr KindOption kVocabOptions[] = {{"oov_buckets", &Field::oov_buckets},
                                        {"vocabulary", KindOption::Vocabularies()}};

}  // namespace

const FieldKind kVocabKind = {.name = "vocab",
                              .holds = FieldKind::Holds::words,
                              .usual_dtype = DType::int64,
                              .options = kVocabOptions,
                              .convert = convert_words,
                              .explain = explain_word};

}  // namespace rowcast
