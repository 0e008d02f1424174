// Which files a FileSet holds, and what their paths add to their rows.
#include <algorithm>
#include <bit>
#include <numeric>

#include "base/cores.h"
#include "base/text.h"
#include "scan/file_set.h"
#include "scan/packed_block.h"
#include "scan/path_columns.h"
#include "schema/require.h"

namespace rowcast {
namespace {

std::shared_ptr<const SchemaData> with_path_columns(std::shared_ptr<const SchemaData> schema,
                                                    const std::vector<std::string>& columns) {
  if (schema->path_columns == columns) return schema;
  auto changed = std::make_shared<SchemaData>(*schema);
  changed->path_columns = columns;
  return changed;
}

void drop_tables(TableSet& tables, const std::vector<bool>& ruled_out) {
  if (ruled_out.empty()) return;
  size_t table = 0;
  for (size_t& count : tables.counts) {
    for (const size_t end = table + count; table < end; ++table) {
      if (!ruled_out[table]) continue;
      tables.inputs[table] = nullptr;
      --count;
    }
  }
  std::erase(tables.inputs, nullptr);
}

// The outputs of the fields that `decoded` has. A Chat's labels come after all fields' outputs.
Outputs outputs_among(const Outputs& all, const SchemaData& schema, const SchemaData& decoded) {
  if (decoded.fields.size() == schema.fields.size()) return all;
  auto some = std::make_shared<std::vector<Output>>();
  auto next = all->begin();
  for (const Field& field : decoded.fields) {
    next = std::ranges::find(next, all->end(), field.name, &Output::name);
    some->push_back(*next);
  }
  if (std::ranges::count(decoded.fields, Field::Kind::chat, &Field::kind) != 0)
    some->push_back((*all)[schema.fields.size()]);
  return some;
}

void settle_packing(const SchemaData& schema, FileSetOptions& options) {
  constexpr size_t kLargestBlock = size_t{16} << 20;
  RowChoice& choice = options.rows.choice;
  choice.pack_whole |= schema.fields[packed_field(schema, choice)].kind == Field::Kind::chat;
  Sizes& sizes = options.sizes;
  // Packing whole documents leaves several of a block's rows short, so it gets larger blocks.
  const size_t bytes = std::bit_ceil(choice.pack.value()) * sizes.packed_block;
  sizes.index_block =
      std::max(sizes.index_block, std::min(bytes * (choice.pack_whole ? 2 : 1), kLargestBlock));
  sizes.index_block_rows = UINT16_MAX;
}

}  // namespace

FileSet::FileSet(const Inputs& inputs, std::shared_ptr<const SchemaData> schema,
                 FileSetOptions options)
    : schema_(std::move(schema)), options_(std::move(options)) {
  if (options_.threads == 0) options_.threads = usable_cores();
  if (!options_.decoded) options_.decoded = schema_;
  const RowChoice& choice = options_.rows.choice;
  if (choice.pack) settle_packing(*schema_, options_);
  bool has_files = choose_files(inputs, {});
  // A file's own column takes precedence over a folder key of that name. Files that are ruled out
  // are not opened, and are assumed to have the same columns as the others.
  if (!choice.filters.empty() && !schema_->path_columns.empty()) {
    if (const std::vector<std::string> own = find_own_columns(); !own.empty())
      has_files = choose_files(inputs, own);
  }
  has_ruled_out_all_ = !has_files;
  if (!has_files && !options_.may_keep_nothing) throw_nothing_kept(choice);
  if (options_.settled)
    outputs_ = outputs_among(options_.settled->outputs, *schema_, *options_.decoded);
  // A survey has no fields, and judges no rows.
  if (RowJudge::is_needed(choice) && !schema_->fields.empty())
    judge_ = std::make_unique<const RowJudge>(*schema_, options_.rows);
  if (judge_ && schema_->dialect.unites == true && !options_.settled)
    check_some_file_has(judge_->other_names());
  if (!tables_.left_out.empty()) options_.notices->add_once(Doubt::files, tables_.left_out);
}

bool FileSet::choose_files(const Inputs& inputs, const std::vector<std::string>& own_columns) {
  const RowChoice& choice = options_.rows.choice;
  const std::vector<std::string> judged = names_in(choice);
  std::vector<std::string_view> names = column_names_used(*schema_, true);
  names.insert(names.end(), judged.begin(), judged.end());
  const auto ruled_out_of = [&](const Inputs& some) {
    if (choice.filters.empty()) return std::vector<bool>();
    std::vector<std::string> columns = path_columns_among(names, some, schema_->dialect);
    std::erase_if(columns, [&](const std::string& name) {
      return std::ranges::count(own_columns, name) != 0;
    });
    if (columns.empty()) return std::vector<bool>();
    std::vector<bool> found = rule_out(some, *with_path_columns(schema_, columns), choice);
    has_ruled_out_ |= std::ranges::count(found, true) != 0;
    return found;
  };
  has_ruled_out_ = false;
  const std::vector<bool> ruled_out = ruled_out_of(inputs);
  tables_ = tables_in(inputs, options_.has_earlier_files, ruled_out);
  // The tables in an archive have paths of their own.
  if (std::ranges::any_of(
          inputs, [](const auto& input) { return input->archive.value_or(nullptr) != nullptr; }))
    drop_tables(tables_, ruled_out_of(tables_.inputs));
  const bool has_files = !tables_.inputs.empty();
  if (!has_files && !choice.filters.empty())
    tables_ = tables_in(inputs, options_.has_earlier_files);
  require(!tables_.inputs.empty(), "no files were given");
  if (!has_files) tables_.inputs.resize(1);

  Inputs all = tables_.inputs;
  if (!ruled_out.empty()) all.insert(all.end(), inputs.begin(), inputs.end());
  const std::vector<std::string> columns = options_.settled
                                               ? options_.settled->path_columns
                                               : path_columns_among(names, all, schema_->dialect);
  const bool decodes_schema = options_.decoded == schema_;
  schema_ = with_path_columns(schema_, columns);
  options_.decoded = decodes_schema ? schema_ : with_path_columns(options_.decoded, columns);
  foreign_ = std::ranges::any_of(tables_.inputs, &Input::is_foreign);
  remote_ = std::ranges::any_of(tables_.inputs, &Input::is_remote);
  return has_files;
}

std::vector<std::string> FileSet::find_own_columns() {
  std::vector<std::string> own;
  try {
    const OpenFile first = peek(0);
    for (const std::string& name : schema_->path_columns) {
      if (first.layout->plan &&
          has_own_column(*first.layout, first.head.text(), first.head.last, name))
        own.push_back(name);
    }
  } catch (const std::runtime_error&) {
    own.clear();  // The pass reports the error when it reaches this file.
  }
  // The plans were made for the current path columns, which may be about to change.
  plans_.clear();
  return own;
}

void FileSet::check_some_file_has(std::vector<std::string> names) {
  std::erase_if(names, [&](const std::string& name) { return find_path_column(*schema_, name); });
  std::shared_ptr<const Plan> last;
  // Try the first file, and then go back from the last: an added or dropped column is at one end.
  for (size_t i = 0; i < inputs().size() && !names.empty(); ++i) {
    const size_t file = i == 0 ? 0 : inputs().size() - i;
    if (inputs()[file]->is_stream()) return;
    std::shared_ptr<const Plan> plan;
    try {
      plan = peek(file).layout->plan;
    } catch (const std::runtime_error&) {
      return;  // The pass reports the error when it reaches this file.
    }
    if (!plan) continue;
    if (plan->format().has_keys) return;  // Any record may bring a key.
    last = plan;
    NameIndex own(plan->shape.names);
    std::erase_if(names, [&](const std::string& name) {
      return own.find(name) || (plan->shape.names.empty() && name.starts_with("column_"));
    });
  }
  if (names.empty() || !last) return;
  const std::string problem =
      concat("no field, folder's key or column of any file is named ", shown(names[0]),
             "; check its spelling: one has ", some_names(last->shape.names));
  // A file that was ruled out may have it.
  require(has_ruled_out_, problem);
  options_.notices->add_once(Doubt::absent_key, problem);
}

void FileSet::add_path_values(FileLayout& layout, const HeadReader& head) const {
  const Dialect& dialect = schema_->dialect;
  const auto is_own = [&](const std::string& name) {
    return has_own_column(layout, head.pending(), head.ended(), name);
  };
  for (std::optional<std::string>& value : path_values(*schema_, layout.name)) {
    const std::string& name = schema_->path_columns[layout.path_values.size()];
    require(value || dialect.unites == true || is_own(name), "other files lie in a folder named ",
            shown(name + "=..."),
            ", and this one neither does nor has such a column; move it, leave it out, or set "
            "union=True");
    require(name != dialect.file_column || !is_own(name), "the file has a column named ",
            shown(name), "; give file_column= another name");
    layout.path_values.push_back(std::move(value).value_or(""));
  }
  // Under union, every named column of a file with no header would silently be missing.
  if (dialect.unites != true || layout.dialect.header != false || dialect.names) return;
  for (const std::string_view name : column_names_used(*schema_)) {
    require(name.starts_with("column_"), "the file shows no header to find column ", shown(name),
            " in; set header=True, or names=");
  }
}

// Catches a misspelt JSON key, which would otherwise just be missing from every record.
void FileSet::check_keys_judged(FileLayout& layout, const HeadReader& head) const {
  if (schema_->dialect.unites == true) return;
  const RowChoice& choice = options_.rows.choice;
  const auto require_values = layout.plan->format().require_values;
  for (const std::string& name : judge_->other_names()) {
    if (require_values != nullptr && (name == choice.group || name == choice.split_by))
      require_values(name, head.pending());
    if (!layout.plan->paths || find_path_column(*schema_, name) ||
        has_own_column(layout, head.pending(), head.ended(), name))
      continue;
    const std::string problem = concat("no field is named ", shown(name),
                                       ", and none of the first records has that key; check its "
                                       "spelling, or set union=True if it is rare");
    const auto is_filtered = [&](const auto& all) {
      return std::ranges::count(all, name, &Condition::name) != 0;
    };
    require(std::ranges::any_of(choice.filters, is_filtered), problem);
    layout.doubts.push_back({Doubt::absent_key, layout.data_start.line, problem});
  }
}

}  // namespace rowcast
