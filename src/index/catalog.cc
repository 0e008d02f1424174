#include "index/catalog.h"

#include "base/interrupts.h"
#include "index/file_keys.h"

namespace rowcast {

void Catalog::start_over() {
  by_begin_.clear();
  scanned_.clear();
  by_begin_.reserve(files_.size());
  wanted_.reserve(files_.size());
  for (const Index::File& file : files_) {
    wanted_.insert(file.keys.origin);
    if (file.keys.content == 0 || !serves_copies_) continue;
    wanted_.insert(file.keys.content);
    origin_at_[file.keys.place] = file.keys.origin;
  }
}

bool Catalog::add(const std::shared_ptr<IndexFile>& file) {
  using Kind = IndexEntry::Kind;
  bool matters = false;
  for (size_t number = 0; number < file->entries().size(); ++number) {
    const IndexEntry& entry = file->entries()[number];
    for (const uint64_t key : {entry.keys.origin, entry.keys.content}) {
      if (!wanted_.contains(key)) continue;
      matters = true;
      if (entry.kind == Kind::refusal) edited_.insert(entry.keys.origin);
      if (entry.kind == Kind::marks || entry.kind == Kind::packs) {
        EntryRef& known = by_begin_[combined({key, entry.keys.framing, entry.begin})];
        // Prefer the entry with fewer bad records. Otherwise a tokenizer's passing failure would
        // make the builder count the segment again for ever.
        if (!known.file || entry.empty_rows < known->empty_rows) known = {file, number};
      }
      if (entry.kind > Kind::no_record) continue;
      const auto here = origin_at_.find(entry.keys.place);
      if (here != origin_at_.end() && here->second != entry.keys.origin)
        edited_.insert(here->second);
      scanned_.insert(combined({key, entry.keys.framing, entry.aim}));
      // Skip an entry that covers no text, since a chain would loop on it.
      if (entry.kind == Kind::last_blocks ||
          (entry.kind == Kind::blocks && entry.end > entry.begin))
        by_begin_.try_emplace(combined({key, entry.keys.framing, entry.begin}), file, number);
    }
  }
  return matters;
}

void Catalog::read(std::span<const IndexFolder> folders) {
  start_over();
  std::map<std::string, Seen> seen;
  for (const std::string_view suffix : {kIndexSuffix, kPartSuffix}) {
    for (const IndexFolder& folder : folders) {
      for (const IndexFolder::Listed& listed : folder.list(suffix)) {
        InterruptCheck::check();
        const auto known = seen_.find(listed.path);
        const bool is_new = known == seen_.end() || known->second.listed != listed;
        std::shared_ptr<IndexFile> file =
            is_new ? IndexFile::open(listed.path) : known->second.file;
        seen[listed.path] = {listed, file && add(file) ? file : nullptr};
      }
    }
  }
  seen_ = std::move(seen);
  for (const auto& file : unstored_) add(file);
}

void Catalog::read_files(std::span<const std::shared_ptr<IndexFile>> files) {
  start_over();
  for (const std::shared_ptr<IndexFile>& file : files) {
    if (file) add(file);
  }
}

void Catalog::distrust(const std::string& path) {
  if (const auto known = seen_.find(path); known != seen_.end()) known->second.file = nullptr;
}

uint64_t Catalog::shared_key(const FileKeys& keys) const {
  const bool may_be_copy = serves_copies_ && keys.content != 0 && !edited_.contains(keys.origin);
  return may_be_copy ? keys.content : keys.origin;
}

const EntryRef* Catalog::find(const FileKeys& keys, uint64_t begin) const {
  auto found = by_begin_.find(combined({keys.origin, keys.framing, begin}));
  if (found == by_begin_.end())
    found = by_begin_.find(combined({shared_key(keys), keys.framing, begin}));
  return found != by_begin_.end() ? &found->second : nullptr;
}

bool Catalog::has_scanned(const FileKeys& keys, uint64_t aim) const {
  return scanned_.contains(combined({shared_key(keys), keys.framing, aim}));
}

}  // namespace rowcast
