// Asking another process, which may share no folder with this one, to scan some segments.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "index/chains.h"

namespace rowcast {

struct ScanRequest {
  std::vector<size_t> files;  ///< The other process opens only these, in this order.
  std::string packed;
};

/// Throws IndexDamaged. Gaps of packed rows are not supported.
ScanRequest make_scan_request(const Index& index, std::span<const Chains::Gap> gaps);

/// Does the scans, and returns what they found as the bytes of an index file.
std::string answer_scan_request(FileSet& files, std::string_view packed);

}  // namespace rowcast
