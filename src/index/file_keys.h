// Computes the keys that match a data file with its index entries.
#pragma once

#include <initializer_list>
#include <span>

#include "index/index.h"

namespace rowcast {

/// A fingerprint of several words.
uint64_t combined(std::initializer_list<uint64_t> words);

/// Computes FileKeys::origin without opening the file.
uint64_t origin_of(const std::string& lasting_name, const FileVersion& version);

/// Computes every key but `content`.
FileKeys keys_of(const FileSet& files, const FileLayout& layout);

/// Sets each file's FileKeys::content, from a few samples of its bytes.
void add_content_keys(const FileSet& files, std::span<Index::File> indexed);

/// An edit within one tick of the file system's clock leaves a file's times as they were. This
/// waits until the tick of the last change has passed, so that any later edit changes them.
void wait_for_clock(const FileVersions& versions);

}  // namespace rowcast
