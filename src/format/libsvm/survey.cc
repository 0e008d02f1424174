// The columns that libsvm files use, and the types of their labels.
#include "infer/survey.h"

#include "format/libsvm/line.h"

namespace rowcast {
namespace {

class LibsvmSurveyor : public Surveyor {
 public:
  explicit LibsvmSurveyor(const Inference& inference)
      : na_(inference.na), is_named_(inference.dialect.names.has_value()) {
    std::vector<std::string> names =
        kLibsvmFormat.shape_of_lines({.dialect = inference.dialect}).names;
    if (!is_named_) names.emplace_back("fields");
    if (!is_named_ && inference.columns &&
        std::ranges::count(listed_columns(*inference.columns), Column("comment")) != 0)
      names.emplace_back("comment");
    for (const std::string& name : names) {
      SurveyedColumn& column = columns_.emplace_back();
      column.name = name;
      column.is_float = column.is_fixed = name == "weight" || name == "features";
      column.is_unused = name == "weight" || name == "qid" || name == "fields";
      if (name == "fields") column.lists = 1;
      if (name == "comment") column.evidence = Evidence::of_string();
      column.may_be_feature = false;
      // If no field reads the label, names= must say that lines have one.
      column.needs_names = name != "label";
      has_label_ |= name == "label";
      if (name == "weight") column.default_value = int64_t{1};
      column.has_pairs = name == "features";
    }
  }

  void begin_file(const FileLayout& layout, const FileLayout& /*first*/) override {
    layout_ = &layout;
    has_triples_ |= layout.plan->shape.syntax.has_triples;
  }

  void add(std::string_view record, RecordPosition place) override {
    const LibsvmLine line(record, has_label_);
    const std::string_view label = line["label"].value_or("");
    // A label that is a word makes a bad record, and is no reason to read labels as text.
    if (Evidence::of(label.substr(0, label.find(',')), '.', na_).has_words()) return;
    if (!line["weight"]) lacks_weights_ = true;
    if (line.may_lack_label() && !is_named_) {
      // The line number is unknown here. Reading will meet the weight, and then survey every line.
      if (place.line == 0) return;
      if (!unlabelled_) unlabelled_ = {layout_, no_label_notice(place.line, record)};
    }
    for (SurveyedColumn& column : columns_) {
      const std::optional<std::string_view>& cell = line[column.name];
      column.is_unused &= !cell;
      if (column.name == "fields" && cell) column.add_cell("0", '.', na_, place);
      if (column.is_float || column.name == "fields" || column.name == "comment") continue;
      const std::string_view text = cell.value_or("");
      // A row with no label, like a row with several, means that the labels are a list.
      if (column.name == "label" && (!cell || text.find(',') != std::string_view::npos))
        column.lists = 1;
      if (column.name == "qid" && !cell) column.add_cell("", '.', na_, place);
      for (size_t at = 0, end = 0; at < text.size(); at = end + 1) {
        end = std::min(text.find(',', at), text.size());
        column.add_cell(text.substr(at, end - at), '.', na_, place);
      }
    }
  }

  void finish(Survey& survey) override {
    if (unlabelled_ && lacks_weights_) {
      const auto& [file, notice] = *unlabelled_;
      file->notices->post(file->index, file->name, notice);
    }
    std::erase_if(columns_, [&](const SurveyedColumn& column) {
      return column.name == "fields" && !has_triples_ && !is_named_;
    });
    for (SurveyedColumn& column : columns_)
      column.is_fixed |= survey.is_whole || column.name == "fields";
    survey.columns = std::move(columns_);
  }

 private:
  const MissingWords& na_;
  std::vector<SurveyedColumn> columns_;
  bool is_named_;
  bool has_label_ = false;
  bool lacks_weights_ = false;
  bool has_triples_ = false;
  const FileLayout* layout_ = nullptr;
  std::optional<std::pair<const FileLayout*, Notice>> unlabelled_;
};

}  // namespace

std::unique_ptr<Surveyor> make_libsvm_surveyor(const Inference& inference) {
  return std::make_unique<LibsvmSurveyor>(inference);
}

}  // namespace rowcast
