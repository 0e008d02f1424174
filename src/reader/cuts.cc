#include "reader/cuts.h"

#include <algorithm>

#include "base/executor.h"
#include "base/shares.h"
#include "base/text.h"
#include "index/scan_request.h"

namespace rowcast {
namespace {

// Opening a file costs about as much as reading this much of one.
constexpr uint64_t kFileWeight = 1024;

// Where a shard starts. Offset 0 is the start of the file.
struct Cut {
  size_t file = 0;
  uint64_t offset = 0;
  uint64_t line = 0;
  SeekPoint point;
  /// Roughly where the text before the cut ends in the stored file.
  uint64_t file_offset = 0;

  [[nodiscard]] auto place() const { return std::pair(file, offset); }
};

// A file that is too large for the cuts in it to move to its edges.
struct LargeFile {
  size_t file = 0;
  std::vector<double> fractions;
  std::shared_ptr<const FileLayout> layout;
  std::vector<Cut> cuts;
};

Cut nearest_edge(size_t file, double fraction) { return {.file = file + (fraction < 0.5 ? 0 : 1)}; }

// Drops the choice of rows unless it has groups, since only groups move the edges of blocks.
FileSetOptions options_for_index(const FileSet& files) {
  FileSetOptions options = files.options();
  if (options.rows.choice.group.empty()) options.rows.choice = {};
  options.may_keep_nothing = true;
  return options;
}

bool can_cut_at_any_line(const FileSet& files, const FileLayout& layout) {
  const Framing& framing = layout.framing;
  // Such a cut has no line number, so a bad record's line is found by counting from the top. That
  // is affordable only under OnError::raise, where it happens once.
  return layout.seekable && framing.has_lines() && !framing.syntax.quoting &&
         !framing.syntax.escape && framing.blanks != Blanks::drop_trailing &&
         files.options().on_error == OnError::raise && files.options().rows.choice.group.empty();
}

Cut cut_at_line(RangeReader& ranges, const FileLayout& layout, double fraction) {
  const uint64_t size = layout.version.value().size;
  const auto target = static_cast<uint64_t>(fraction * static_cast<double>(size));
  if (target <= layout.data_start.offset) return {.file = layout.index};
  const auto starts_line = [](char before, char at) {
    return is_line_end(before) && !is_line_end(at);
  };
  std::string text;
  for (uint64_t at = target - 1, step = 4096; at + 1 < size; at += text.size() - 1) {
    text.resize(std::min(step, size - at));
    ranges.read_at(at, text.size(), text.data());
    const auto found = std::ranges::adjacent_find(text, starts_line);
    const uint64_t offset = at + (found - text.begin()) + 1;
    if (found != text.end()) return {.file = layout.index, .offset = offset, .file_offset = offset};
    step = std::min(4 * step, uint64_t{1} << 20);
  }
  return {.file = layout.index + 1};
}

// Cuts at a block near `fraction` of the text. `number` is the file's number in the index.
Cut cut_at_block(const Index& index, uint32_t number, size_t file, double fraction,
                 BlockReader& reader) {
  const Index::File& indexed = index.files[number];
  const SeekTable* points = indexed.points.get();
  auto target = static_cast<uint64_t>(fraction * static_cast<double>(indexed.end));
  // A shard inflates from the seek point before its start, so it should start just after one.
  if (points != nullptr) target = points->text_before(points->span_at(target));
  if (points != nullptr && target == 0) return nearest_edge(file, fraction);
  const auto segments = std::ranges::equal_range(index.segments, number, {}, &Index::Segment::file);
  const auto is_before = [&](const Index::Segment& segment) {
    return segment.entry->end <= target;
  };
  for (auto segment = std::ranges::partition_point(segments, is_before); segment != segments.end();
       ++segment) {
    const std::span<const IndexBlock> blocks = reader.read(*segment);
    const auto block = std::ranges::lower_bound(blocks, target, {}, &IndexBlock::offset);
    if (block == blocks.end()) continue;
    if (block->offset == indexed.layout->data_start.offset) return {.file = file};
    Cut cut{file, block->offset, block->line, {}, block->offset};
    if (points == nullptr) return cut;
    const size_t span = points->span_at(cut.offset);
    const ByteRange bytes = points->bytes_for(span, cut.offset + 1, indexed.layout->resumable);
    std::tie(cut.point, cut.file_offset) =
        std::pair(points->start_of(span), bytes.offset + bytes.size);
    return cut;
  }
  return {.file = file + 1};
}

void cut_by_index(FileSet& files, std::span<LargeFile* const> large, const Cutting& cutting) {
  Inputs inputs;
  FileVersions versions;
  for (const LargeFile* file : large) {
    inputs.push_back(files.inputs()[file->file]);
    versions.push_back(file->layout->version);
  }
  FileSetOptions options = options_for_index(files);
  options.settled =
      std::make_shared<const Settled>(Settled{files.outputs(), files.schema()->path_columns});
  FileSet scanned(inputs, files.schema(), std::move(options));
  IndexOptions how{.folder = cutting.index_folder, .helpers = cutting.helpers};
  if (cutting.scan) {
    how.scan_elsewhere = [&](std::span<const size_t> numbers, const std::string& request) {
      std::vector<FileExtent> extents;
      for (const size_t number : numbers) extents.push_back({number, {versions[number].value()}});
      return cutting.scan(pack_shard(scanned, extents), request);
    };
  }
  std::shared_ptr<const Index> index = build_index(scanned, versions, how);
  // Shards have no checksums, so they must not rely on the blocks of an apparent copy.
  if (std::ranges::any_of(index->files, &Index::File::is_copy)) {
    how.serves_copies = false;
    index = build_index(scanned, versions, how);
  }
  BlockReader reader;
  for (uint32_t number = 0; number < large.size(); ++number) {
    LargeFile& file = *large[number];
    for (const double fraction : file.fractions)
      file.cuts.push_back(cut_at_block(*index, number, file.file, fraction, reader));
  }
}

void cut_large_files(FileSet& files, std::span<const FileExtent> whole, std::span<LargeFile> large,
                     const Cutting& cutting) {
  parallel_for(large.size(), files.threads_for_looking(large.size()), [&](size_t i) {
    LargeFile& file = large[i];
    const Extent& extent = whole[file.file].extent;
    const OpenFile opened =
        files.open(file.file, files.inputs()[file.file]->version(), Access::peek);
    extent.check(opened.layout->name, opened.layout->version.value());
    const FileLayout& layout = *(file.layout = opened.layout);
    const bool can_cut = extent.is_whole() && layout.plan &&
                         (layout.seekable || layout.resumable != Compression::none);
    if (can_cut && !can_cut_at_any_line(files, layout)) return;
    for (const double fraction : file.fractions)
      file.cuts.push_back(can_cut ? cut_at_line(*opened.ranges, layout, fraction)
                                  : nearest_edge(file.file, fraction));
  });
  std::vector<LargeFile*> uncut;
  for (LargeFile& file : large) {
    if (file.cuts.empty()) uncut.push_back(&file);
  }
  if (!uncut.empty()) cut_by_index(files, uncut, cutting);
}

// In order, from the start of the first file to the end of the last.
std::vector<Cut> find_cuts(FileSet& files, std::span<const FileExtent> whole,
                           const Cutting& cutting) {
  std::vector<uint64_t> starts = {0};
  for (const FileExtent& file : whole)
    starts.push_back(starts.back() + file.extent.version.size + kFileWeight);
  const uint64_t count = std::min<uint64_t>(cutting.count, starts.back());
  const uint64_t tolerance = starts.back() / count / 4;
  std::vector<Cut> cuts = {{}, {.file = whole.size()}};
  std::vector<LargeFile> large;
  for (size_t i = 1; i < count; ++i) {
    const uint64_t target = share_start(starts.back(), i, count);
    const size_t file = std::ranges::upper_bound(starts, target) - starts.begin() - 1;
    const auto [before, after] = std::pair(target - starts[file], starts[file + 1] - target);
    const double fraction = static_cast<double>(before) / static_cast<double>(before + after);
    if (std::min(before, after) <= tolerance ||
        whole[file].extent.version.size < cutting.least_file) {
      cuts.push_back(nearest_edge(file, fraction));
      continue;
    }
    if (large.empty() || large.back().file != file) large.push_back({file});
    large.back().fractions.push_back(fraction);
  }
  cut_large_files(files, whole, large, cutting);
  for (LargeFile& file : large) std::ranges::move(file.cuts, std::back_inserter(cuts));
  std::ranges::sort(cuts, {}, &Cut::place);
  cuts.erase(std::ranges::unique(cuts, {}, &Cut::place).begin(), cuts.end());
  return cuts;
}

std::vector<FileExtent> extents_between(const Cut& from, const Cut& to,
                                        std::span<const FileExtent> whole) {
  const auto own = whole.subspan(from.file, to.file + (to.offset != 0 ? 1 : 0) - from.file);
  std::vector<FileExtent> extents(own.begin(), own.end());
  if (Extent& first = extents.front().extent; from.offset != 0) {
    std::tie(first.begin, first.line, first.point, first.file_end) =
        std::tie(from.offset, from.line, from.point, first.version.size);
  }
  if (Extent& last = extents.back().extent; to.offset != 0)
    std::tie(last.end, last.file_end) = std::tie(to.offset, to.file_offset);
  return extents;
}

}  // namespace

std::vector<FileExtent> whole_extents(const FileSet& files) {
  const Inputs& inputs = files.inputs();
  std::vector<FileExtent> extents(inputs.size());
  parallel_for(inputs.size(), files.threads_for_looking(inputs.size()), [&](size_t file) {
    Input& input = *inputs[file];
    extents[file] = {file, input.extent ? *input.extent : Extent{input.version().value()}};
  });
  return extents;
}

std::vector<std::string> cut_into_shards(FileSet& files, const Cutting& cutting) {
  const std::vector<FileExtent> whole = whole_extents(files);
  const std::vector<Cut> cuts = find_cuts(files, whole, cutting);
  std::vector<std::string> shards;
  for (size_t i = 0; i + 1 < cuts.size(); ++i)
    shards.push_back(pack_shard(files, extents_between(cuts[i], cuts[i + 1], whole)));
  return shards;
}

std::string scan_for_cuts(const FileSet& files, std::string_view request) {
  FileSet scanned(files.inputs(), files.schema(), options_for_index(files));
  return answer_scan_request(scanned, request);
}

}  // namespace rowcast
