// Counted blocks of whole records, which let a pass start anywhere.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scan/file_set.h"

namespace rowcast {

struct Block {
  uint64_t offset = 0;
  uint64_t line = 0;
  uint64_t rows = 0;

  bool operator==(const Block&) const = default;
};

struct FileBlocks {
  std::vector<Block> blocks;
  uint64_t end = 0;  ///< The size of the text.

  [[nodiscard]] uint64_t bytes_of(size_t block) const {
    return (block + 1 < blocks.size() ? blocks[block + 1].offset : end) - blocks[block].offset;
  }
  bool operator==(const FileBlocks&) const = default;
};

struct Index {
  FileVersions versions;
  std::vector<std::shared_ptr<const FileLayout>> layouts;
  std::vector<FileBlocks> files;
  uint64_t rows = 0;
};

/// From the cache where it is fresh, and else from a pass over the files.
std::shared_ptr<const Index> build_index(FileSet& file_set, FileVersions versions);

/// One file's place in the user's cache folder. Nothing here fails: a cache is only a shortcut.
class IndexCache {
 public:
  IndexCache(const std::string& lasting_name, const FileLayout& layout, const Sizes& sizes);

  [[nodiscard]] std::optional<FileBlocks> load() const;
  void store(const FileBlocks& blocks) const;

  /// The stored form, and back. `key` names the file's version and how it is framed.
  static std::string encode(const FileBlocks& blocks, uint64_t key);
  static std::optional<FileBlocks> decode(std::string_view bytes, uint64_t key);

 private:
  std::string path_;  ///< Empty if there is no place.
  uint64_t key_ = 0;
};

}  // namespace rowcast
