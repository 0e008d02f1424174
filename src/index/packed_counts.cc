#include "index/packed_counts.h"

#include <cstring>

#include "index/file_keys.h"
#include "index/mark_writer.h"

namespace rowcast {
namespace {

bool is_partly_in(const RowSet& documents, const Index::Segment& segment) {
  return documents.is_scattered() || segment.first_row < documents.begin() ||
         segment.first_row + segment.rows > documents.end();
}

// A bit for each record of the segment that is packed.
std::vector<uint64_t> mark_documents(const Index::Segment& segment, const RowSet& documents) {
  BlockReader reader;
  std::vector<uint64_t> plane(words_for(segment.entry->rows));
  std::vector<uint16_t> rows;
  std::vector<size_t> records;
  const bool is_marked = segment.marking.planes() != 0;
  for (const IndexBlock& block : reader.read(segment)) {
    if (documents.count(block.first_row, block.first_row + block.rows) == 0) continue;
    records.clear();
    for (size_t record = is_marked ? block.first_mark : block.first_row - segment.first_row;
         records.size() < block.rows; ++record) {
      if (!is_marked || reader.marks().has(Marks::kRows, record)) records.push_back(record);
    }
    documents.list(block.first_row, block.first_row + block.rows, rows);
    for (const uint16_t row : rows) set_bit(plane, records[row]);
  }
  return plane;
}

template <class T>
void append_items(std::string& payload, const std::vector<T>& items) {
  payload.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T));
}

}  // namespace

uint64_t fingerprint_of_packing(const FileSet& files) {
  const RowChoice& choice = files.options().rows.choice;
  return combined({fingerprint_of(*files.schema()), choice.pack.value(), choice.pack_whole});
}

FileKeys keys_of_packs(const FileSet& files, const Index::File& file, const Index::Segment& segment,
                       const RowSet& documents) {
  const FileLayout& layout = *file.layout;
  const uint64_t key =
      combined({fingerprint_of_reading(fingerprint_of_packing(files), *layout.plan, layout),
                files.judge() != nullptr ? files.judge()->fingerprint(layout) : 0, segment.rows,
                is_partly_in(documents, segment) ? documents.fingerprint(segment.first_row) : 0});
  return keys_of_marks(file.keys, key, *segment.entry);
}

void follow_packs(const FileSet& files, const Catalog& catalog, std::span<const size_t> sources,
                  Index& index, Chains& chains) {
  count_rows(files, index);
  const ReadOptions& options = files.options().rows;
  const size_t all = index.files.size();
  std::vector<Index::Segment> packed;
  auto next = index.segments.begin();
  for (size_t file = 0; const size_t count : sources.empty() ? std::span(&all, 1) : sources) {
    const RowSet documents = index.split_of(file, file + count, options);
    for (file += count; next != index.segments.end() && next->file < file; ++next) {
      if (next->first_row >= documents.end() || next->first_row + next->rows <= documents.begin())
        continue;
      const FileKeys keys = keys_of_packs(files, index.files[next->file], *next, documents);
      const EntryRef* const counts = catalog.find(keys, next->entry->begin);
      // If a bad record must raise, count again: that finds it and says where it is.
      if (counts == nullptr ||
          ((*counts)->empty_rows != 0 && files.options().on_error == OnError::raise)) {
        chains.gaps.push_back(
            {next->file,
             {next->entry->begin},
             std::make_shared<const PackedGap>(PackedGap{*next, documents, keys})});
        continue;
      }
      chains.used.push_back({next->file, *counts});
      index.unread_bad_records += (*counts)->lines;
      packed.push_back({.file = next->file,
                        .line = next->line,
                        .entry = next->entry,
                        .marks = *counts,
                        .marking = kPackedMarking});
    }
  }
  if (!chains.gaps.empty()) return;
  index.segments = std::move(packed);
  index.marking = kPackedMarking;
}

PackedBlock pack_block(const FileSet& files, const Index& index, size_t file,
                       const IndexBlock& block, const char* text, const Marks& marks,
                       bool has_unreadable) {
  const std::shared_ptr<const FileLayout>& layout = index.files[file].layout;
  Chunk chunk{.files = {{0, layout}}, .has_unreadable = has_unreadable && layout->judging_plan};
  Records& records = chunk.records;
  index.frame_block(file, block, text, records);
  size_t kept = 0;
  for (size_t i = 0; i < block.records; ++i) {
    std::tie(records.text[kept], records.lines[kept]) =
        std::pair(records.text[i], records.lines[i]);
    kept += marks.has(Marks::kRows, block.first_mark + i) ? 1 : 0;
  }
  records.resize(kept);
  for (const std::string_view record : records.text) chunk.bytes += record.size();
  return {files, chunk};
}

void count_packed_rows(const FileSet& files, const Index& index, const PackedGap& gap,
                       Scanned& scanned) {
  const Index::Segment& segment = gap.segment;
  const FileLayout& layout = *index.files[segment.file].layout;
  const std::vector<uint64_t> plane = mark_documents(segment, gap.documents);
  const Marks marks{kPackedMarking, plane.data(), plane.size()};
  IndexEntry entry{.kind = IndexEntry::Kind::packs,
                   .keys = gap.keys,
                   .begin = segment.entry->begin,
                   .end = segment.entry->end};
  const auto source = text_of_segment(files, layout, {entry.begin, {}, segment.points}, entry.end);
  const bool has_unreadable = segment.marks.file && segment.marks->empty_rows != 0;
  uint64_t read = entry.begin;
  std::vector<uint16_t> counts;
  BlockReader reader;
  const Index::Segment unchosen{.file = segment.file, .line = segment.line, .entry = segment.entry};
  for (IndexBlock block : reader.read(unchosen)) {
    block.first_mark = block.first_row;
    counts.push_back(0);
    if (layout.seekable) files.options().progress->done += block.bytes;
    if (marks.count(block.first_mark, block.first_mark + block.records) == 0) continue;
    const Buffer text(block.bytes + kPadding);
    std::memset(text.data() + block.bytes, 0, kPadding);
    if (!source->discard(block.offset - std::exchange(read, block.offset + block.bytes)) ||
        source->read_fully(text.data(), block.bytes) != block.bytes)
      index.refuse(segment.file);
    const PackedBlock packed =
        pack_block(files, index, segment.file, block, text.data(), marks, has_unreadable);
    if (packed.rows() > UINT16_MAX) {
      throw layout_error(layout.name, block.line,
                         "a document from here on fills over the limit of 65,535 packed rows with "
                         "its neighbours; raise pack=, or cut it into several records");
    }
    entry.rows += counts.back() = static_cast<uint16_t>(packed.rows());
    entry.empty_rows += packed.errors().count;
    entry.lines += packed.rows() == 0 ? packed.errors().count : 0;
  }
  std::string payload;
  append_items(payload, plane);
  append_items(payload, counts);
  scanned.add(entry, payload);
}

}  // namespace rowcast
