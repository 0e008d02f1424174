#include "infer/widening.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "base/text.h"
#include "decode/scalar/numbers.h"
#include "infer/column_choice.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

// The cells of one field that its type does not hold.
struct Misfit {
  Evidence evidence;
  CellExample word;  ///< The first cell that is not a number at all.
};

struct Misfits {
  std::map<uint32_t, Misfit> by_field;
  bool met_unsampled = false;
  std::atomic<bool> has_any = false;  ///< Set at once, by whichever thread finds one.
};

class MisfitFinder : public Inspector {
 public:
  explicit MisfitFinder(Misfits& all) : all_(all) {}

  void add_misfit(const Plan& plan, uint32_t field, size_t row, std::string_view cell) override {
    Misfit& misfit = own_[field];
    const Evidence evidence = Evidence::of(cell, plan.shape.syntax.decimal, plan.schema->na);
    if (evidence.has_words() && !misfit.evidence.has_words() &&
        !is_string((*plan.outputs)[field].dtype)) {
      const RecordPosition place = position_of(row);
      misfit.word = {std::string(clip(cell, 100)), std::string(place.path), place.line};
    }
    misfit.evidence.merge(evidence);
    if (!all_.has_any) all_.has_any = true;
  }

  [[nodiscard]] bool wants_cells(const Group& group) const override {
    return group.treatment.is_undecided && !group.field->list;
  }

  void look_at_cells(const TileCells& tile) override {
    std::string_view missing;
    const std::span fields = tile.group.fields;
    for (size_t i = 0; i < tile.cells.count; ++i) {
      const std::string_view cell = tile.cells[i];
      if (cell == missing || tile.is_bad[i / fields.size()] != 0) continue;
      if (is_missing(strip_spaces(cell), tile.plan.schema->na)) {
        missing = cell;
      } else {
        add_misfit(tile.plan, fields[i % fields.size()], tile.first_row + i / fields.size(), cell);
      }
    }
  }

  void conclude() override {
    all_.met_unsampled |= met_unsampled;
    for (const auto& [field, misfit] : own_) {
      Misfit& earlier = all_.by_field[field];
      earlier.evidence.merge(misfit.evidence);
      if (earlier.word.line == 0) earlier.word = misfit.word;
    }
  }

 private:
  Misfits& all_;
  std::map<uint32_t, Misfit> own_;
};

// Calls `decode(files, inspect, has_misfits)` until it finds no misfit.
template <class Decode>
Survey widen_until_all_fit(const Inputs& inputs, const Inference& inference,
                           const FileSetOptions& options, Decode decode) {
  const Dialect& dialect = inference.dialect;
  Survey found = survey(inputs, inference, Effort::glance, options);
  while (true) {
    const ColumnChoice choice(found, inference);
    FileSet file_set(inputs, SchemaData::of(SchemaData::make(choice.for_widening())),
                     choice.by_columns(options));
    Misfits misfits;
    decode(file_set, [&] { return std::make_unique<MisfitFinder>(misfits); }, misfits.has_any);
    if (misfits.by_field.empty() && !misfits.met_unsampled) {
      choice.doubt_types(*options.notices);
      return found;
    }
    // A word among numbers may be a list of labels, or a string among nulls.
    const auto has_words = [](const auto& each) { return each.second.evidence.has_words(); };
    const bool has_keys = traits_of(found.dialect.format).has_keys;
    if (has_keys && !found.is_whole &&
        (misfits.met_unsampled || std::ranges::any_of(misfits.by_field, has_words))) {
      found = survey(inputs, inference, Effort::everything, options);
      continue;
    }
    bool has_widened = false;
    bool has_new_text = false;
    for (const auto& [field, misfit] : misfits.by_field) {
      SurveyedColumn& column = found.columns[choice.columns()[field]];
      const Evidence before = column.evidence;
      // The misfit is something other than true, false or null.
      if (column.has_flags_with_gaps() && !inference.has_nulls)
        std::tie(column.are_flags, has_widened) = std::pair(false, true);
      column.evidence.merge(misfit.evidence);
      has_widened |= column.evidence != before;
      has_new_text |= column.evidence.is_text() && !before.is_text();
      if (misfit.word.line != 0) column.notes.add_late_word(misfit.word);
    }
    if (!has_widened) throw std::logic_error("a cell fits no wider type than its own");
    // The cells that did not fit may be the first to show a decimal comma.
    if (has_new_text && !dialect.decimal && !found.decimal_comma &&
        found.dialect.delimiter != ',' && !has_keys) {
      Survey full = survey(inputs, inference, Effort::everything, options);
      if (full.decimal_comma) found = std::move(full);
    }
  }
}

}  // namespace

Schema infer_from_everything(const Inputs& inputs, const Inference& inference,
                             FileSetOptions options) {
  options.on_error = OnError::skip;
  const auto decode = [](FileSet& files, const MakeInspector& inspect,
                         const auto& /*has_misfits*/) { inspect_all(files, inspect); };
  const Survey found = widen_until_all_fit(inputs, inference, options, decode);
  return ColumnChoice(found, inference).schema(true);
}

ColumnBatch read_inferring(const Inputs& inputs, const Inference& inference, FileSetOptions options,
                           Remarks& remarks, const TextSink& sink) {
  options.keep_streams = true;
  if (inference.label) {
    // Which columns are features is known only once every cell has been seen.
    const Schema schema = infer_from_everything(inputs, inference, options);
    return read_whole(inputs,
                      inference.has_nulls ? for_table(schema, inference.parses_dates) : schema,
                      options, remarks, sink);
  }
  ColumnBatch batch;
  const auto decode = [&](FileSet& files, const MakeInspector& inspect, const auto& has_misfits) {
    // After a misfit the files will be read again.
    const TextSink sink_unless_misfit = [&](std::span<const ColumnBatch> text, bool first) {
      if (!has_misfits) sink(text, first);
    };
    batch = {};
    remarks.schema = files.schema();
    batch = read_whole(files, remarks.errors, sink ? sink_unless_misfit : nullptr, inspect);
  };
  widen_until_all_fit(inputs, inference, options, decode);
  remarks.notices = options.notices->take();
  return batch;
}

}  // namespace rowcast
