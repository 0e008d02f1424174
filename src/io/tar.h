// Lists a tar archive in the ustar, pax, GNU or V7 format.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/archive_member.h"

namespace rowcast {

inline constexpr size_t kTarBlock = 512;

bool is_tar_header(std::string_view start);

/// `read` is called with rising offsets, and returns false if the archive ends too soon. Archives
/// that were joined end to end are listed as one.
std::vector<ArchiveMember> list_tar(
    const std::function<bool(uint64_t offset, std::string& to)>& read, const std::string& name);

}  // namespace rowcast
