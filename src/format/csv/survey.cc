// The columns of CSV files, which the first file's header names.
#include "infer/survey.h"

#include "decode/kernels.h"
#include "detect/doubts.h"
#include "detect/numbers.h"
#include "format/csv/csv.h"

namespace rowcast {
namespace {

// Records are judged in groups of a fixed count, so that block boundaries cannot change the result.
constexpr size_t kRecordsJudged = 256;

class CsvSurveyor : public Surveyor {
 public:
  explicit CsvSurveyor(const Inference& inference) : inference_(inference) {}

  void begin_file(const FileLayout& layout, const FileLayout& first) override {
    find_late_decimal_comma();
    layout_ = &layout;
    if (inference_.dialect.unites == true) return unite_columns();
    const std::vector<std::string>& names = first.plan->shape.names;
    NameIndex own(shape().names);
    columns_.resize(names.size());
    positions_.clear();
    for (const std::string& name : names) {
      const std::optional<uint32_t> position = own.find(name);
      if (!position || (&name == &names.back() && shape().width != names.size())) {
        throw layout_error(
            layout.name, layout.dialect.skip_rows.value_or(0) + 1,
            concat(position ? "it has more columns than"
                            : concat("it has no column named ", shown(name), ", unlike"),
                   " the first file, ", printable(first.name),
                   "; set union=True to read the columns of all files, or give a schema for the "
                   "columns that all files have, as "
                   "rc.infer(first).without(name) is, and check header="));
      }
      columns_[positions_.size()].name = name;
      columns_[positions_.size()].notes.begin_file();
      positions_.push_back(*position);
    }
  }

  [[nodiscard]] bool trusts(const Sample& guessed) const override {
    for (size_t row = 0; !shape().syntax.uneven && row < guessed.size(); ++row) {
      if (guessed.width(row) != shape().width) return false;
    }
    return true;
  }

  void add(std::string_view record, RecordPosition place) override {
    const auto& [syntax, width, names] = shape();
    const size_t found = split_record(record, syntax, Grammar::standard, width, true, cells_);
    if ((found != width && !syntax.uneven) || cells_.back().fault != QuoteFault::none) return;
    if (!layout_->dialect.decimal && !decimal_comma_ && syntax.written_delimiter() != ",")
      unjudged_.emplace_back(record);
    if (unjudged_.size() == kRecordsJudged) find_late_decimal_comma();
    cells_.resize(width);
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (positions_[i] == kOutside || columns_[i].is_settled(inference_)) continue;
      const RawCell& cell = cells_[positions_[i]];
      columns_[i].add_cell(cell.escaped ? unescaped_ = cell_text(record, cell, syntax)
                                        : record.substr(cell.begin, cell.end - cell.begin),
                           syntax.decimal, inference_.na, place);
    }
    if (inference_.dialect.quote || place.line == 0 || record.find('\n') == std::string_view::npos)
      return;
    ColumnNumbers numbers;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (positions_[i] != kOutside && !columns_[i].evidence.has_words())
        numbers.push_back(positions_[i]);
    }
    if (joins_rows(record, shape(), numbers))
      layout_->notices->post(layout_->index, layout_->name, joined_rows_notice(place.line, record));
  }

  void finish(Survey& survey) override {
    find_late_decimal_comma();
    survey.columns = std::move(columns_);
    survey.decimal_comma = decimal_comma_;
  }

 private:
  [[nodiscard]] const RecordShape& shape() const { return layout_->plan->shape; }

  void unite_columns() {
    const Evidence gap = Evidence::of("", '.', {});
    const bool is_first = columns_.empty();
    NameIndex own(shape().names);
    std::vector<bool> is_known(shape().width);
    positions_.clear();
    for (SurveyedColumn& column : columns_) {
      const uint32_t position = positions_.emplace_back(own.find(column.name).value_or(kOutside));
      position == kOutside ? column.evidence.merge(gap) : void(is_known[position] = true);
    }
    for (uint32_t position = 0; position < shape().width; ++position) {
      if (is_known[position]) continue;
      columns_.push_back(
          {.name = shape().names[position], .evidence = is_first ? Evidence() : gap});
      positions_.push_back(position);
    }
    for (SurveyedColumn& column : columns_) column.notes.begin_file();
  }

  // Looks for a decimal comma past a head that had only whole numbers. If the evidence is
  // ambiguous, the columns stay text.
  void find_late_decimal_comma() {
    std::vector<std::string> group = std::exchange(unjudged_, {});
    if (group.empty()) return;
    Records records;
    for (std::string& record : group) {
      const size_t size = record.size();
      record.resize(size + kPadding);
      records.text.emplace_back(record.data(), size);
      records.lines.push_back(1);
    }
    Syntax converted = shape().syntax;
    converted.encoding.clear();
    decimal_comma_ |=
        count_decimal_votes(Sample(std::move(records), converted), 0, nullptr).sure_mark() == ',';
  }

  const Inference& inference_;
  std::vector<SurveyedColumn> columns_;
  bool decimal_comma_ = false;
  const FileLayout* layout_ = nullptr;
  ColumnNumbers positions_;  ///< Each column's position in the current file.
  std::string unescaped_;
  std::vector<std::string> unjudged_;
  std::vector<RawCell> cells_;
};

}  // namespace

std::unique_ptr<Surveyor> make_csv_surveyor(const Inference& inference) {
  return std::make_unique<CsvSurveyor>(inference);
}

}  // namespace rowcast
