// The columns that libsvm files use, and the types of their labels.
#include "infer/survey.h"

#include "format/libsvm/line.h"

namespace rowcast {
namespace {

class LibsvmSurveyor : public Surveyor {
 public:
  explicit LibsvmSurveyor(const Inference& inference) : na_(inference.na) {
    for (const std::string& name :
         kLibsvmFormat.shape_of_lines({.dialect = inference.dialect}).names) {
      SurveyedColumn& column = columns_.emplace_back();
      column.name = name;
      column.is_float = column.is_final = name == "weight" || name == "features";
      column.is_unused = name == "weight" || name == "qid";
      column.may_be_feature = false;
      // names= says that lines have a label, where no field takes it.
      column.needs_names = name != "label";
      has_label_ |= name == "label";
      if (name == "weight") column.default_value = int64_t{1};
      column.has_pairs = name == "features";
    }
  }

  void add(std::string_view record, RecordPosition place) override {
    const LibsvmLine line(record, has_label_);
    const std::string_view label = line["label"].value_or("");
    // Such a line is a bad record, and no reason to read labels as text.
    if (Evidence::of(label.substr(0, label.find(',')), '.', na_).has_words()) return;
    for (SurveyedColumn& column : columns_) {
      const std::optional<std::string_view>& cell = line[column.name];
      column.is_unused &= !cell;
      if (column.is_float) continue;
      const std::string_view text = cell.value_or("");
      // A row with none of its labels is one of several.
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
    for (SurveyedColumn& column : columns_) column.is_final |= survey.is_whole;
    survey.columns = std::move(columns_);
  }

 private:
  const MissingWords& na_;
  std::vector<SurveyedColumn> columns_;
  bool has_label_ = false;
};

}  // namespace

std::unique_ptr<Surveyor> make_libsvm_surveyor(const Inference& inference) {
  return std::make_unique<LibsvmSurveyor>(inference);
}

}  // namespace rowcast
