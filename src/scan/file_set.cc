#include "scan/file_set.h"

#include <algorithm>
#include <stdexcept>

#include "base/executor.h"
#include "base/fork_safe.h"
#include "base/text.h"
#include "detect/doubts.h"
#include "detect/numbers.h"
#include "io/extent.h"

namespace rowcast {
namespace {

constexpr size_t kMostPlans = 32;
// Check only this many files for integers that float32 rounds, to keep many small files cheap.
constexpr size_t kFilesCheckedForIntegers = 4;
// A shard with part of a file reads the file's head only to detect the layout.
constexpr size_t kShardHeadSize = size_t{32} << 10;

Dialect dialect_used(const Detected& found, const Dialect& given) {
  const Syntax& syntax = found.framing.syntax;
  if (traits_of(syntax.format).has_keys)
    return {.skip_rows = found.skip_rows, .format = syntax.format};
  Dialect used{.quote = given.quote.value_or("\""),
               .header = found.header,
               .skip_rows = found.skip_rows,
               .trim = syntax.trim,
               .decimal = found.decimal};
  set_delimiter(used, syntax.written_delimiter());
  return used;
}

// Gives a block's text again, and then the rest of the source.
class Unread : public ByteSource {
 public:
  Unread(TextBlock block, std::unique_ptr<ByteSource> source)
      : block_(std::move(block)), left_(block_.text()), source_(std::move(source)) {}

  size_t read(char* to, size_t size) override {
    if (left_.empty()) return block_.last ? 0 : source_->read(to, size);
    const size_t count = left_.copy(to, size);
    left_.remove_prefix(count);
    return count;
  }
  bool ready(int milliseconds) override { return !left_.empty() || source_->ready(milliseconds); }

 private:
  TextBlock block_;
  std::string_view left_;
  std::unique_ptr<ByteSource> source_;
};

}  // namespace

FileVersions FileSet::begin_pass() const {
  FileVersions versions(inputs().size());
  parallel_for(inputs().size(), threads_for_looking(inputs().size()),
               [&](size_t file) { versions[file] = inputs()[file]->version(); });
  uint64_t total = 0;
  for (const auto& version : versions) total += version.value_or(FileVersion()).size;
  const bool known = std::ranges::none_of(inputs(), &Input::is_stream);
  options_.progress->done = 0;
  options_.progress->total = known ? total : 0;
  return versions;
}

TextOptions FileSet::text_options(std::optional<FileVersion> version, Access access) const {
  return {version,
          options_.keep_streams ? Access::peek : access,
          schema_->dialect.encoding,
          schema_->dialect.escape,
          options_.zlib,
          access == Access::consume ? &options_.progress->done : nullptr};
}

OpenFile FileSet::open(size_t file, std::optional<FileVersion> version, Access access,
                       std::shared_ptr<RangeReader> ranges) {
  Input& input = *inputs()[file];
  if (input.extent) input.extent->check(input.name(), version.value_or(FileVersion()));
  const bool is_part = input.extent && !input.extent->is_whole();
  TextOptions options = text_options(version, access);
  options.ranges = std::move(ranges);
  Text text = open_text(input, options);
  // Fit the block to the file, since a batch may hold buffers from thousands of small files.
  size_t block = std::min(options_.sizes.read_block, is_part ? kShardHeadSize : SIZE_MAX);
  if (version && text.ranges) block = std::min<uint64_t>(block, version->size + 1);
  HeadReader reader(*text.source, input.name(), block);
  Detected found = detect_layout(reader, input.name(), *schema_, text.utf8);
  FileLayout layout{.index = file,
                    .name = input.name(),
                    .version = version,
                    .seekable = text.ranges != nullptr,
                    .compressed = text.compressed,
                    .resumable = text.resumable,
                    .framing = found.framing,
                    .data_start = found.data_start,
                    .dialect = dialect_used(found, schema_->dialect),
                    .doubtful_point = std::move(found.doubtful_point),
                    .has_padding = found.has_padding,
                    .doubts = std::move(found.doubts),
                    .notices = options_.notices};
  try {
    if (found.shape.width != 0) {
      layout.plan = plan_for(std::move(found.shape));
      if (judge_) layout.judging_plan = judging_plan_for(layout.plan);
      add_path_values(layout, reader);
      if (judge_ && file == 0 && !options_.may_keep_nothing) check_keys_judged(layout, reader);
    }
  } catch (const std::invalid_argument& misfit) {
    const bool renames = found.header && schema_->dialect.names;
    throw layout_error(
        input.name(), found.skip_rows + 1,
        concat(misfit.what(),
               renames ? "; to rename some columns, set header=False and skip_rows" : ""));
  }
  if (layout.plan) layout.shared_plan = first_alike(layout.plan);
  if (layout.plan && file < kFilesCheckedForIntegers) {
    if (auto doubt = doubt_integers(*layout.plan, reader.pending(), reader.ended(), layout))
      layout.doubts.push_back(std::move(*doubt));
  }
  if (is_part) return open_extent(std::move(layout));
  TextBlock head = std::move(reader).rest();
  // Detection may have read megabytes of blank lines, too many to frame at once.
  if (head.size > options_.sizes.read_block) {
    text.source = std::make_unique<Unread>(std::move(head), std::move(text.source));
    head = TextBlock::read(*text.source, options_.sizes.read_block);
  }
  return {std::make_shared<const FileLayout>(std::move(layout)), std::move(head),
          std::move(text.source), std::move(text.ranges)};
}

void FileSet::note(const std::shared_ptr<const FileLayout>& layout) {
  for (const Notice& doubt : layout->doubts)
    options_.notices->post(layout->index, layout->name, doubt);
  if (!layout->plan) return;
  std::unique_lock lock(fork_safe_mutex<FileSet>());
  if (!first_noted_) first_noted_ = layout;
  if (!with_comma_ && layout->dialect.decimal == ',') with_comma_ = layout;
  if (!with_doubtful_point_ && !layout->doubtful_point.empty()) with_doubtful_point_ = layout;
  const auto [comma, point] = std::pair(with_comma_, with_doubtful_point_);
  lock.unlock();
  if (comma && point)
    options_.notices->post(point->index, point->name, other_decimal_notice(*point, *comma));
  if (const std::optional<Notice> doubt = compare_files(*first_noted_, *layout, *schema_))
    options_.notices->post(layout->index, layout->name, *doubt);
}

size_t FileSet::threads_for_looking(size_t files) const {
  if (remote_ && !foreign_) return kThreadsForRemoteFiles;
  return rowcast::threads_for_looking(files, reading_threads());
}

std::string FileSet::describe_framing(size_t file, const FileVersion& version) const {
  try {
    const Text text = open_text(*inputs()[file], text_options(version, Access::peek));
    const std::string& name = inputs()[file]->name();
    HeadReader reader(*text.source, name, options_.sizes.read_block);
    const Detected found = detect_layout(reader, name, *schema_, text.utf8);
    return found.shape.width == 0 ? "" : concat(describe(found.framing), found.data_start.offset);
  } catch (const DecodeError&) {
    return "";  // The pass reports the error when it reaches this file.
  }
}

bool FileSet::has_outputs() const {
  const std::scoped_lock lock(fork_safe_mutex<FileSet>());
  return outputs_ != nullptr;
}

std::shared_ptr<const Plan> FileSet::plan_for(RecordShape shape) {
  std::unique_lock lock(fork_safe_mutex<FileSet>());
  for (const auto& plan : plans_) {
    if (plan->shape == shape) return plan;
  }
  lock.unlock();
  const size_t fields = schema_->inferred_width;
  if (fields != 0 && shape.width > fields) {
    throw std::invalid_argument(concat("this file has ", shape.width, " columns and the first has ",
                                       fields, "; give a schema that names the ones to read"));
  }
  auto plan = std::make_shared<const Plan>(options_.decoded, std::move(shape));
  const Outputs outputs = outputs_of(*plan, options_.on_error);
  lock.lock();
  if (!outputs_) outputs_ = outputs;
  if (const auto differing = std::ranges::mismatch(*outputs, *outputs_).in1;
      differing != outputs->end()) {
    throw std::invalid_argument(
        concat("field ", shown(differing->name),
               " would have another shape here than in the other files; list its columns"));
  }
  if (plans_.size() < kMostPlans) plans_.push_back(plan);
  return plan;
}

std::shared_ptr<const Plan> FileSet::judging_plan_for(const std::shared_ptr<const Plan>& plan) {
  std::unique_lock lock(fork_safe_mutex<FileSet>());
  if (const auto known = judging_plans_.find(plan); known != judging_plans_.end())
    return known->second;
  lock.unlock();
  std::shared_ptr<const Plan> made = judge_->plan_for(plan->shape);
  lock.lock();
  if (judging_plans_.size() < kMostPlans) judging_plans_.emplace(plan, made);
  return made;
}

std::shared_ptr<const Plan> FileSet::first_alike(const std::shared_ptr<const Plan>& plan) const {
  const std::scoped_lock lock(fork_safe_mutex<FileSet>());
  const auto alike = std::ranges::find_if(plans_, [&](const auto& other) {
    return other == plan ||
           (!plan->format().has_keys && other->shape.syntax == plan->shape.syntax &&
            other->shape.width == plan->shape.width && other->positions == plan->positions);
  });
  return alike != plans_.end() ? *alike : plan;
}

std::shared_ptr<RangeReader> FileSet::open_ranges(const FileLayout& layout) const {
  return inputs()[layout.index]->open_ranges(layout.version.value());
}

std::unique_ptr<ByteSource> FileSet::text_from(const FileLayout& layout, uint64_t offset,
                                               uint64_t likely_end) const {
  if (layout.extent_codec)
    return read_extent(*inputs()[layout.index], layout.version.value(), *layout.extent_codec,
                       offset);
  if (layout.seekable)
    return read_through(open_ranges(layout), offset, layout.version.value().size, likely_end);
  Text text = open_text(*inputs()[layout.index], text_options(layout.version, Access::consume));
  if (!text.source->discard(offset)) throw_changed(layout.name);
  return std::move(text.source);
}

std::shared_ptr<const FileLayout> FileSet::first_layout() {
  for (size_t file = 0; file < inputs().size(); ++file) {
    auto layout = peek(file).layout;
    note(layout);
    if (layout->plan) return layout;
  }
  return nullptr;
}

Outputs FileSet::outputs() {
  {
    const std::scoped_lock lock(fork_safe_mutex<FileSet>());
    if (outputs_) return outputs_;
  }
  return outputs_by_schema(schema_, options_.on_error, options_.decoded);
}

Outputs outputs_by_schema(const std::shared_ptr<const SchemaData>& schema, OnError on_error,
                          const std::shared_ptr<const SchemaData>& decoded) {
  const Dialect& dialect = schema->dialect;
  const auto needs_json = [](const Field& field) {
    return field.kind == Field::Kind::json ||
           !std::ranges::all_of(lists_of(field), &ListOptions::has_separator);
  };
  const bool suits_json = std::ranges::any_of(schema->fields, needs_json) &&
                          std::ranges::all_of(schema->fields, is_all_named);
  if (const FormatTraits& format =
          traits_of(suits_json ? dialect.format.value_or(Format::jsonl) : dialect.format);
      format.has_keys)
    return outputs_of(Plan(decoded ? decoded : schema, format.shape_of_lines(*schema)), on_error);
  RecordShape shape;
  shape.width = dialect.width.value_or(least_width(*schema));
  if (dialect.names) {
    shape.names = *dialect.names;
  } else {
    for (const std::string_view name : column_names_used(*schema)) shape.names.emplace_back(name);
  }
  shape.width = std::max(shape.width, static_cast<uint32_t>(shape.names.size()));
  return outputs_of(Plan(decoded ? decoded : schema, std::move(shape)), on_error);
}

}  // namespace rowcast
