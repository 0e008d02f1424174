// Looks up the stored index entries that describe a set of files.
#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "index/index.h"

namespace rowcast {

class Catalog {
 public:
  /// `files` must outlive it.
  Catalog(const std::vector<Index::File>& files, bool serves_copies)
      : files_(files), serves_copies_(serves_copies) {}

  /// Loads the folders' current entries. Only new or changed index files are opened.
  void read(std::span<const IndexFolder> folders);
  /// Loads the entries of these index files instead. Null ones are skipped.
  void read_files(std::span<const std::shared_ptr<IndexFile>> files);
  /// Holds entries that could not be stored. They are found after the next `read`.
  void keep(std::shared_ptr<IndexFile> unstored) { unstored_.push_back(std::move(unstored)); }
  /// Ignores a damaged index file until it is replaced.
  void distrust(const std::string& path);

  /// The entry that starts at `begin`: the file's own, or else that of an apparent copy.
  [[nodiscard]] const EntryRef* find(const FileKeys& keys, uint64_t begin) const;
  [[nodiscard]] bool has_scanned(const FileKeys& keys, uint64_t aim) const;
  /// The key that the file shares with its copies, or its own if it may not be served as a copy.
  [[nodiscard]] uint64_t shared_key(const FileKeys& keys) const;

 private:
  struct Seen {
    IndexFolder::Listed listed;
    std::shared_ptr<IndexFile> file;  ///< Null if it is damaged, or about other files.
  };

  void start_over();
  /// Returns whether any entry is about the files.
  bool add(const std::shared_ptr<IndexFile>& file);

  const std::vector<Index::File>& files_;
  bool serves_copies_;
  std::map<std::string, Seen> seen_;
  std::vector<std::shared_ptr<IndexFile>> unstored_;

  std::unordered_set<uint64_t> wanted_;               ///< The origins and contents of the files.
  std::unordered_map<uint64_t, uint64_t> origin_at_;  ///< By FileKeys::place.
  std::unordered_set<uint64_t> edited_;  ///< Origins that are known not to be true copies.
  std::unordered_map<uint64_t, EntryRef> by_begin_;
  std::unordered_set<uint64_t> scanned_;
};

}  // namespace rowcast
