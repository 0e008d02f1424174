#include "base/cores.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/os.h"
#include "base/text.h"

namespace rowcast {
namespace {

bool lists_cpu(const std::string& names) {
  return concat(',', names, ',').find(",cpu,") != std::string::npos;
}

// The process's cgroup in the unified (v2) hierarchy, or in the v1 hierarchy of the CPU controller.
std::optional<std::string> own_group(const std::string& root, bool unified) {
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (getline(groups, number, ':') && getline(groups, controllers, ':') &&
         getline(groups, path)) {
    if (unified ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return std::nullopt;
}

// An unlimited quota is written as "max" in cgroup v2, and as -1 in v1.
std::optional<size_t> quota_in(const std::string& folder, bool unified) {
  int64_t quota = 0;
  int64_t period = 0;
  if (unified) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

}  // namespace

std::optional<size_t> cpu_quota(const std::string& root) {
  std::optional<size_t> least;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; getline(mounts, line);) {
    std::string skipped;
    std::string mounted;
    std::string place;
    std::string type;
    std::string options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> mounted >> place;
    std::istringstream(line.substr(std::min(line.find(" - "), line.size()))) >> skipped >> type >>
        skipped >> options;
    const bool unified = type == "cgroup2";
    if (!unified && !(type == "cgroup" && lists_cpu(options))) continue;
    std::string group = own_group(root, unified).value_or("");
    // A container often mounts its own cgroup as the root of the hierarchy.
    if (mounted != "/") group.erase(0, group.starts_with(mounted) ? mounted.size() : group.size());
    while (true) {
      if (const std::optional<size_t> quota = quota_in(concat(root, place, group), unified))
        least = std::min(*quota, least.value_or(*quota));
      const size_t slash = group.rfind('/');
      if (slash == std::string::npos) break;
      group.erase(slash);
    }
  }
  return least;
}

size_t usable_cores() {
  static const std::optional<size_t> quota = cpu_quota();
  size_t cores = os::allowed_cores();
  cores = std::min(cores, quota.value_or(cores));
  if (const char* ranks = std::getenv("LOCAL_WORLD_SIZE"))
    cores /= std::max<size_t>(std::strtoul(ranks, nullptr, 10), 1);
  return std::max<size_t>(cores, 1);
}

}  // namespace rowcast
