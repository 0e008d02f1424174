#include "infer/infer.h"

#include <algorithm>
#include <stdexcept>

#include "base/text.h"
#include "frame/chunk_reader.h"
#include "infer/column_choice.h"
#include "infer/path_survey.h"

namespace rowcast {
namespace {

constexpr size_t kSampledFiles = 8;
constexpr size_t kSpots = 16;
constexpr uint64_t kLeastBudget = uint64_t{16} << 10;

using Layouts = std::vector<std::shared_ptr<const FileLayout>>;

// Fills in each unset option on which the files agree.
Dialect agreed_dialect(Dialect dialect, const Layouts& layouts, bool with_names) {
  const std::optional<Format> format = layouts[0]->dialect.format;
  const auto is_alike = [&](const auto& layout) { return layout->dialect.format == format; };
  const auto is_json = [](const auto& layout) { return layout->plan->paths != nullptr; };
  if (!std::ranges::all_of(layouts, is_alike)) {
    // JSON Lines can be read as a document too.
    if (std::ranges::all_of(layouts, is_json)) dialect.format = Format::json;
    return dialect;
  }
  if (format) {
    dialect.format = format;
    const RecordShape& shape = layouts[0]->plan->shape;
    if (shape.syntax.by_position && !dialect.names)
      std::tie(dialect.format, dialect.width) = std::pair(Format::json, shape.width);
    return dialect;
  }
  const auto fill = [&]<class T>(std::optional<T> Dialect::* option) {
    if (dialect.*option) return true;
    std::optional<T> agreed;
    for (const auto& layout : layouts) {
      const std::optional<T>& found = layout->dialect.*option;
      if (found && agreed && found != agreed) return false;
      if (found) agreed = found;
    }
    dialect.*option = std::move(agreed);
    return true;
  };
  const auto as_delimited = [&](const auto& layout) {
    return delimiter_of(layout->dialect) == delimiter_of(layouts[0]->dialect);
  };
  if (std::ranges::all_of(layouts, as_delimited))
    set_delimiter(dialect, delimiter_of(layouts[0]->dialect).value());
  fill(&Dialect::quote);
  fill(&Dialect::header);
  fill(&Dialect::skip_rows);
  fill(&Dialect::trim);
  if (fill(&Dialect::decimal) && !dialect.decimal) dialect.decimal = '.';
  const auto width_of = [](const auto& layout) { return layout->plan->shape.width; };
  const RecordShape& shape =
      (dialect.unites == true ? *std::ranges::max_element(layouts, {}, width_of) : layouts[0])
          ->plan->shape;
  // With no header, names or a width would also constrain the files that have other columns.
  if (dialect.unites == true && dialect.header != true) return dialect;
  if (!dialect.names && with_names && !shape.names.empty()) dialect.names = shape.names;
  const auto as_wide = [&](const auto& layout) { return layout->plan->shape.width == shape.width; };
  if (!dialect.names && dialect.unites != true && std::ranges::all_of(layouts, as_wide))
    dialect.width = shape.width;
  return dialect;
}

// Surveys about `budget` bytes: the file's start, and evenly spaced ranges (spots) up to its end.
void survey_file(Surveyor& surveyor, OpenFile file, uint64_t budget, size_t block) {
  const FileLayout& layout = *file.layout;
  const auto add = [&](Records records, uint64_t line_shift, bool guessed) {
    const Sample sample(std::move(records), layout.plan->shape.syntax);
    if (guessed && !surveyor.trusts(sample)) return;
    for (size_t row = 0; row < sample.size(); ++row)
      surveyor.add(sample.records.text[row],
                   {layout.name, guessed ? 0 : sample.records.lines[row] + line_shift});
  };
  const uint64_t size = layout.seekable ? layout.version.value().size : 0;
  const bool spreads = size > budget && layout.framing.has_lines();
  const uint64_t spot = budget / kSpots;
  ChunkReader reader(SeamJoiner(layout.name, layout.framing, layout.data_start, block),
                     std::move(file.rest), std::move(file.head));
  while (reader.position().offset - layout.data_start.offset < (spreads ? spot : budget)) {
    const std::shared_ptr<Chunk> chunk = reader.next();
    if (!chunk) return;
    chunk->records.erase(0, chunk->first);
    add(std::move(chunk->records), chunk->line_shift, false);
    if (!layout.version && budget != UINT64_MAX && !reader.source().ready(kPipePause)) return;
  }
  const auto offset_of = [&](uint64_t i) {
    return (size - spot) / (kSpots - 1) * i + (size - spot) % (kSpots - 1);
  };
  for (uint64_t i = 1; spreads && i < kSpots; ++i) file.ranges->request({offset_of(i), spot});
  for (uint64_t i = 1; spreads && i < kSpots; ++i) {
    const uint64_t offset = offset_of(i);
    if (offset < reader.position().offset) continue;
    // A spot has a fixed size, so that a wrong guess about quotes cannot run through the file.
    const TextBlock read = TextBlock::read(*file.ranges, {offset, spot}, false);
    const std::string_view text = read.text();
    const size_t start = text.find_first_not_of("\r\n", text.find_first_of("\r\n"));
    if (start == std::string_view::npos) continue;
    Records records;
    uint64_t line = 1;
    frame(text.substr(start), i + 1 == kSpots, layout.framing, line, records);
    if (layout.framing.blanks == Blanks::drop_trailing)
      records.resize(records.size_without_trailing_blanks());
    // The spot may start inside a quoted cell, so drop the records up to the first quote.
    const Syntax& syntax = layout.framing.syntax;
    const auto quoted = std::ranges::find_if(records.text, [&](std::string_view record) {
      return syntax.quoting && record.find(syntax.quote) != std::string_view::npos;
    });
    if (quoted != records.text.end()) records.erase(0, quoted - records.text.begin() + 1);
    add(std::move(records), 0, true);
  }
}

}  // namespace

Survey survey(const Inputs& given_inputs, const Inference& inference, Effort effort,
              const FileSetOptions& given) {
  const Dialect& dialect = inference.dialect;
  FileSetOptions options = given;
  options.sizes.read_block = std::min<size_t>(options.sizes.read_block, size_t{32} << 10);
  FileSet file_set(
      given_inputs,
      std::make_shared<const SchemaData>(SchemaData{.dialect = dialect, .na = inference.na}),
      options);
  const Inputs& inputs = file_set.inputs();
  const FileVersions versions = file_set.begin_pass();
  const size_t count = effort == Effort::everything || dialect.unites == true
                           ? inputs.size()
                           : std::min(inputs.size(), kSampledFiles);
  const uint64_t budget =
      effort == Effort::everything
          ? UINT64_MAX
          : std::max((uint64_t{effort == Effort::glance ? 128U : 4096U} << 10) / count,
                     kLeastBudget);
  Survey found{.na = inference.na, .is_whole = effort == Effort::everything};
  std::unique_ptr<Surveyor> surveyor;
  std::exception_ptr broken;

  Layouts layouts;
  for (size_t file = 0, sampled = 0; file < inputs.size(); ++file) {
    // Sample evenly from the first file to the last, and move on past empty ones.
    if (!layouts.empty() && file * (count - 1) < sampled * (inputs.size() - 1)) continue;
    ++sampled;
    OpenFile open = file_set.open(file, versions[file], Access::peek);
    file_set.note(open.layout);
    if (!open.layout->plan) continue;
    layouts.push_back(open.layout);
    const FileLayout& layout = *layouts.back();
    const FormatTraits& format = layouts[0]->plan->format();
    if (layout.plan->format().make_surveyor != format.make_surveyor) {
      throw layout_error(layout.name, 1,
                         concat("it is ", layout.plan->format().name, ", and the first file, ",
                                printable(layouts[0]->name), ", is ", format.name,
                                "; set format=, or give a schema"));
    }
    if (!surveyor) surveyor = format.make_surveyor(inference);
    surveyor->begin_file(layout, *layouts[0]);
    try {
      survey_file(*surveyor, std::move(open), budget, options.sizes.read_block);
    } catch (const DecodeError&) {
      // A broken record moves the edges of those after it. Reading finds the first fault.
      if (layout.framing.has_lines()) throw;
      if (!broken) broken = std::current_exception();
    }
  }
  if (layouts.empty())
    throw layout_error(inputs[0]->name(), 1,
                       "the file is empty, so there are no columns to infer; give a schema");
  found.path = layouts[0]->name;
  surveyor->finish(found);
  if (layouts[0]->plan->format().has_keys) {
    found.dialect = agreed_dialect(dialect, layouts, false);
    found.dialect.names.emplace();
    for (const SurveyedColumn& column : found.columns)
      found.dialect.names->push_back(column.name_in_schema());
    if (!found.columns.empty()) survey_paths(given_inputs, file_set, inference, found);
    if (!found.is_whole && !ColumnChoice::fits(found, inference) &&
        (options.keep_streams || std::ranges::none_of(versions, std::logical_not())))
      return survey(given_inputs, inference, Effort::everything, given);
    if (found.columns.empty() && found.first_fault) throw DecodeError(*found.first_fault);
    if (found.columns.empty() && broken) std::rethrow_exception(broken);
    if (found.columns.empty())
      throw layout_error(found.path, 1,
                         "no line is a valid JSON object in UTF-8 with a key, so there are no "
                         "columns to infer; check encoding=, or give a schema");
    return found;
  }
  if (found.decimal_comma) {
    Inference with_comma = inference;
    with_comma.dialect.decimal = ',';
    const auto has_point = [](const auto& layout) { return layout->dialect.decimal == '.'; };
    if (std::ranges::none_of(layouts, has_point)) {
      found = survey(given_inputs, with_comma, effort, given);
      // A warning needs its line, which a spot in mid-file does not know.
      const auto lacks_line = [](const SurveyedColumn& column) {
        const size_t commas = column.notes.votes().commas;
        return commas != 0 && commas <= 2 && column.notes.first_comma().line == 0;
      };
      if (effort == Effort::glance && std::ranges::any_of(found.columns, lacks_line))
        found = survey(given_inputs, with_comma, Effort::everything, given);
      found.decimal_comma = true;
      return found;
    }
    found.decimal_comma = false;
  }
  Dialect unnamed = dialect;
  unnamed.names.reset();
  found.dialect = agreed_dialect(unnamed, layouts, true);
  for (const SurveyedColumn& column : found.columns) {
    const std::string& name = column.name;
    if (is_utf8(name)) continue;
    throw layout_error(
        layouts[0]->name, layouts[0]->dialect.skip_rows.value_or(0) + 1,
        concat("the name ", shown(name),
               " is not UTF-8; set encoding= to the file's (\"latin-1\", \"cp1252\", \"gbk\")"));
  }
  survey_paths(given_inputs, file_set, inference, found);
  return found;
}

Schema infer_schema(const Inputs& inputs, const Inference& inference,
                    const FileSetOptions& options) {
  const Survey found = survey(inputs, inference, Effort::sample, options);
  const ColumnChoice choice(found, inference);
  choice.doubt_types(*options.notices);
  return choice.schema(false);
}

Schema resolve_schema(FileSet& file_set, size_t files) {
  Layouts layouts;
  for (size_t file = 0; file < file_set.inputs().size() && layouts.size() < files; ++file) {
    auto layout = file_set.peek(file).layout;
    file_set.note(layout);
    if (layout->plan) layouts.push_back(std::move(layout));
  }
  SchemaData schema = *file_set.schema();
  // Names that no field uses would only tie the schema to one header.
  if (!layouts.empty())
    schema.dialect = agreed_dialect(schema.dialect, layouts, !column_names_used(schema).empty());
  for (const std::string& name : std::exchange(schema.path_columns, {})) {
    if (name != schema.dialect.file_column &&
        std::ranges::count(column_names_used(*file_set.schema(), true), name) != 0)
      schema.dialect.partitions = true;
  }
  return SchemaData::make(std::move(schema));
}

}  // namespace rowcast
