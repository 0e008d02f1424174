#include "infer/path_survey.h"

#include <algorithm>
#include <map>

#include "io/folder_keys.h"
#include "schema/require.h"

namespace rowcast {
namespace {

struct SeenKey {
  SurveyedColumn column;
  std::string last;
  size_t files = 0;
  bool differs = false;
};

std::vector<SeenKey> keys_in(const Inputs& inputs, const Inference& inference) {
  std::vector<SeenKey> keys;
  std::map<std::string, size_t> places;
  for (const auto& input : inputs) {
    for (const auto& [name, value] : folder_keys(input->name())) {
      const size_t place = places.try_emplace(name, keys.size()).first->second;
      if (place == keys.size()) keys.push_back({{.name = name, .is_of_path = true}});
      SeenKey& key = keys[place];
      if (key.files++ != 0 && key.last == value) continue;
      key.differs = key.files > 1;
      key.column.evidence.merge(Evidence::of(key.last = value, '.', inference.na));
    }
  }
  return keys;
}

bool is_asked_for(const std::string& name, const Inference& inference) {
  const Column column = name;
  return inference.label == column || inference.weight == column ||
         (inference.columns && std::ranges::count(listed_columns(*inference.columns), column) != 0);
}

}  // namespace

void survey_paths(const Inputs& given, const FileSet& files, const Inference& inference,
                  Survey& survey) {
  const Dialect& dialect = inference.dialect;
  std::vector<SeenKey> keys =
      dialect.partitions != false ? keys_in(files.inputs(), inference) : std::vector<SeenKey>();
  if (keys.empty() && !dialect.file_column) return;
  // A key has one type, whichever of its values a filter keeps.
  for (const SeenKey& all :
       files.has_ruled_out() ? keys_in(given, inference) : std::vector<SeenKey>()) {
    for (SeenKey& key : keys) {
      if (key.column.name == all.column.name) key.column.evidence.merge(all.column.evidence);
    }
  }
  std::vector<std::string> own_names;
  own_names.reserve(survey.columns.size());
  for (const SurveyedColumn& column : survey.columns) own_names.push_back(column.name);
  NameIndex own(own_names);
  std::vector<std::string> unread;
  for (auto& [column, last, count, differs] : keys) {
    if (own.find(column.name) || column.name == dialect.file_column) continue;
    const bool is_everywhere = count == files.inputs().size();
    if (!dialect.partitions && !is_asked_for(column.name, inference)) {
      if (differs || !is_everywhere) unread.push_back(column.name);
      continue;
    }
    if (!is_everywhere) {
      const auto lacks = [&name = column.name](const auto& input) {
        return std::ranges::count(folder_keys(input->name()), name, &FolderKey::name) == 0;
      };
      require(dialect.unites == true,
              printable((*std::ranges::find_if(files.inputs(), lacks))->name()),
              ": the folders' keys differ: other files have ", shown(column.name),
              ", and this one has not; move it, leave it out, or set union=True");
      column.evidence.merge(Evidence::of("", '.', {}));
    }
    survey.columns.push_back(std::move(column));
    survey.dialect.partitions = true;
  }
  if (dialect.file_column) {
    require(!own.find(*dialect.file_column), "the files have a column named ",
            shown(*dialect.file_column), "; give file_column= another name");
    survey.columns.push_back(
        {.name = *dialect.file_column, .evidence = Evidence::of_string(), .is_of_path = true});
  }
  if (unread.empty() || inference.columns) return;
  files.options().notices->add_once(
      Doubt::partitions, concat("the files lie in folders that differ by ", some_names(unread),
                                ", which no column holds; set partitions=True to add those keys as "
                                "columns, or partitions=False to leave them out"));
}

}  // namespace rowcast
