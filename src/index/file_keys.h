// How a data file is recognised by its index.
#pragma once

#include <initializer_list>
#include <span>

#include "index/index.h"

namespace rowcast {

uint64_t combined(std::initializer_list<uint64_t> words);

/// FileKeys::origin, which needs no look inside the file.
uint64_t origin_of(const std::string& lasting_name, const FileVersion& version);

/// All but `content`.
FileKeys keys_of(const FileSet& files, const FileLayout& layout);

/// Reads a few spots of each file.
void add_content_keys(const FileSet& files, std::span<Index::File> indexed);

/// An edit within one tick of the file system's clock leaves a file's times as they were. This
/// waits for the tick of the last change to pass, so that whatever follows is seen.
void wait_for_clock(const FileVersions& versions);

}  // namespace rowcast
