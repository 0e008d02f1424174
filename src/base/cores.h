// How many threads to use when the user does not say.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace rowcast {

/// This process's share of the cores that its affinity and its cgroups allow. The ranks of a node
/// (`LOCAL_WORLD_SIZE`) each get an equal one.
size_t usable_cores();

/// The least CPU quota, in whole cores, of this process's cgroup and those above it, version 1
/// or 2. `root` is put before every path.
std::optional<size_t> cpu_quota(const std::string& root = "");

}  // namespace rowcast
