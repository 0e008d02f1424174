// How many threads to use when the user does not say.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace rowcast {

/// The cores that this process's affinity and cgroups allow, divided equally among the ranks of a
/// node (`LOCAL_WORLD_SIZE`).
size_t usable_cores();

/// The smallest CPU quota of this process's cgroup (v1 or v2) and its ancestors, rounded up to
/// whole cores. `root` is prefixed to every path, for tests.
std::optional<size_t> cpu_quota(const std::string& root = "");

}  // namespace rowcast
