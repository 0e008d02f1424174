#include "infer/widening.h"

#include <algorithm>
#include <stdexcept>

#include "infer/column_choice.h"
#include "scan/scan.h"

namespace rowcast {
namespace {

struct MisfitJob : BatchChunkJob {
  void use(const Batch& /*batch*/, const Destination& to) override { misfits = to.misfits; }
  Misfits misfits;
};

}  // namespace

void merge_misfits(Misfits& misfits, const Misfits& more) {
  misfits.resize(std::max(misfits.size(), more.size()));
  for (size_t i = 0; i < more.size(); ++i) {
    Evidence all = misfits[i].evidence;
    all.merge(more[i].evidence);
    const bool is_unsampled = misfits[i].is_unsampled || more[i].is_unsampled;
    if (misfits[i].line == 0) misfits[i] = more[i];
    misfits[i].evidence = all;
    misfits[i].is_unsampled = is_unsampled;
  }
}

Survey widen_until_all_fit(const Inputs& inputs, const Inference& inference,
                           const FileSetOptions& options,
                           const std::function<Misfits(FileSet&)>& decode) {
  const Dialect& dialect = inference.dialect;
  Survey found = survey(inputs, inference, Effort::glance, options);
  while (true) {
    const ColumnChoice choice(found, inference);
    FileSet file_set(inputs, SchemaData::of(SchemaData::make(choice.for_widening())), options);
    const Misfits misfits = decode(file_set);
    if (misfits.empty()) {
      choice.doubt_types(*options.notices);
      return found;
    }
    // A word among numbers may be a list of labels, or a string among nulls.
    const auto has_words = [](const Misfit& misfit) { return misfit.evidence.has_words(); };
    if (found.dialect.format > Format::csv && !found.is_whole &&
        (misfits[0].is_unsampled || std::ranges::any_of(misfits, has_words))) {
      found = survey(inputs, inference, Effort::everything, options);
      continue;
    }
    const std::vector<Evidence> before = found.columns;
    for (size_t i = 0; i < misfits.size(); ++i) {
      const auto& [evidence, word, row, path, line, is_unsampled] = misfits[i];
      found.columns[choice.columns()[i]].merge(evidence);
      if (line != 0) found.notes[choice.columns()[i]].add_late_word({word, path, line});
    }
    if (found.columns == before) throw std::logic_error("a cell fits no wider type than its own");
    // The cells that did not fit may be the first to show a decimal comma.
    const auto texts = [](const auto& columns) {
      return std::ranges::count_if(columns, &Evidence::is_text);
    };
    if (texts(found.columns) > texts(before) && !dialect.decimal && !found.decimal_comma &&
        found.dialect.delimiter != ',' && found.dialect.format <= Format::csv) {
      Survey full = survey(inputs, inference, Effort::everything, options);
      if (full.decimal_comma) found = std::move(full);
    }
  }
}

Schema infer_from_everything(const Inputs& inputs, const Inference& inference,
                             FileSetOptions options) {
  options.on_error = OnError::skip;
  const Survey found = widen_until_all_fit(inputs, inference, options, [](FileSet& file_set) {
    Misfits misfits;
    ErrorReport ignored;
    const auto make = [&](const Piece&) {
      auto job = std::make_unique<MisfitJob>();
      job->prepare(file_set);
      return job;
    };
    scan(
        file_set, make,
        [&](ChunkJob& job) { merge_misfits(misfits, static_cast<MisfitJob&>(job).misfits); },
        ignored);
    return misfits;
  });
  return ColumnChoice(found, inference).schema(true);
}

}  // namespace rowcast
