// An entry is 64-bit words: the key, the text's size, three for each block, and a checksum.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/text.h"
#include "order/index.h"

namespace rowcast {
namespace {

// An entry of another version has another name, and is simply not found.
constexpr int kVersion = 1;
constexpr size_t kWord = sizeof(uint64_t);

std::string cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && cache[0] == '/') return concat(cache, "/rowcast");
  const char* home = std::getenv("HOME");
  return home != nullptr && home[0] == '/' ? concat(home, "/.cache/rowcast") : "";
}

uint64_t word_at(std::string_view bytes, size_t word) {
  uint64_t value = 0;
  std::memcpy(&value, &bytes[word * kWord], kWord);
  return value;
}

}  // namespace

IndexCache::IndexCache(const std::string& lasting_name, const FileLayout& layout,
                       const Sizes& sizes) {
  const std::string folder = cache_folder();
  if (folder.empty() || lasting_name.empty() || !layout.version || !layout.plan) return;
  const auto& [syntax, comment, blanks] = layout.framing;
  const std::string name =
      concat(kVersion, '\n', lasting_name, '\n', syntax.delimiter, syntax.quote,
             int{syntax.quoting}, int{syntax.trim}, static_cast<int>(blanks), comment, '\n',
             layout.plan->schema->dialect.encoding.value_or(""), '\n', layout.data_start.offset,
             ' ', sizes.index_block, ' ', sizes.index_block_rows);
  const FileVersion& version = *layout.version;
  key_ = fingerprint(concat(name, ' ', version.size, ' ', version.modified, ' ', version.inode, ' ',
                            version.changed));
  path_ = concat(folder, '/', fingerprint(name), ".index");
}

std::string IndexCache::encode(const FileBlocks& blocks, uint64_t key) {
  std::string bytes;
  const auto append = [&](uint64_t value) {
    bytes.append(reinterpret_cast<const char*>(&value), kWord);
  };
  append(key);
  append(blocks.end);
  for (const Block& block : blocks.blocks) {
    for (const uint64_t value : {block.offset, block.line, block.rows}) append(value);
  }
  append(fingerprint(bytes));
  return bytes;
}

std::optional<FileBlocks> IndexCache::decode(std::string_view bytes, uint64_t key) {
  if (bytes.empty() || bytes.size() % (3 * kWord) != 0) return std::nullopt;
  const size_t last = bytes.size() / kWord - 1;
  if (word_at(bytes, 0) != key ||
      word_at(bytes, last) != fingerprint(bytes.substr(0, last * kWord))) {
    return std::nullopt;
  }
  FileBlocks file{.end = word_at(bytes, 1)};
  uint64_t least = 0;
  for (size_t word = 2; word < last; word += 3) {
    const Block block{word_at(bytes, word), word_at(bytes, word + 1), word_at(bytes, word + 2)};
    // Every row takes at least a byte.
    if (block.offset < least || block.offset >= file.end || block.rows == 0 ||
        block.rows > UINT16_MAX || block.rows > file.end - block.offset) {
      return std::nullopt;
    }
    least = block.offset + block.rows;
    file.blocks.push_back(block);
  }
  return file;
}

std::optional<FileBlocks> IndexCache::load() const {
  std::ostringstream bytes;
  bytes << std::ifstream(path_, std::ios::binary).rdbuf();
  return decode(bytes.view(), key_);
}

void IndexCache::store(const FileBlocks& blocks) const {
  if (path_.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), ignored);
  // Ranks that start together each write a file of their own, and the same bytes win.
  std::string temporary = path_ + ".XXXXXX";
  const int file = mkstemp(temporary.data());
  if (file < 0) return;
  const std::string bytes = encode(blocks, key_);
  const bool written =
      write(file, bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
  if (close(file) != 0 || !written || std::rename(temporary.c_str(), path_.c_str()) != 0) {
    unlink(temporary.c_str());
  }
}

}  // namespace rowcast
