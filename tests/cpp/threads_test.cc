#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "base/cores.h"
#include "base/executor.h"
#include "base/interrupts.h"
#include "base/text.h"

namespace rowcast::testing {
namespace {

TEST(Threads, NoMoreRunAtOnceThanAreAllowed) {
  for (const size_t threads : {1, 3, 16}) {
    std::atomic<size_t> running = 0;
    std::vector<size_t> most(threads + 2);
    TaskGroup group;
    Executor executor(threads);
    const auto work = [&](size_t lane) {
      most[lane] = std::max(most[lane], ++running);
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      --running;
    };
    executor.serially([&] {
      for (int i = 0; i < 200; ++i) executor.start(group, Priority::load, work);
    });
    executor.wait([&] { return group.done(); });
    EXPECT_LE(std::ranges::max(most), threads);
    EXPECT_EQ(most[0] != 0, threads == 1);
  }
}

TEST(Threads, TheLowestFailureIsThrown) {
  for (const size_t threads : {1, 16}) {
    try {
      parallel_for(500, threads, [](size_t i) {
        if (i % 100 == 42) throw std::out_of_range(concat(i));
      });
      ADD_FAILURE();
    } catch (const std::out_of_range& error) {
      EXPECT_STREQ(error.what(), "42");
    }
  }
}

TEST(Threads, AnInterruptEndsTheWaitAndTheTasks) {
  const InterruptCheck interrupts([] { throw std::out_of_range("interrupted"); });
  EXPECT_THROW(parallel_for(4, 4, [](size_t) { InterruptCheck::sleep(std::chrono::hours(1)); }),
               std::out_of_range);
}

std::optional<size_t> quota_with(const std::map<std::string, std::string>& files) {
  const auto root = std::filesystem::temp_directory_path() / concat("rowcast-root-", getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const std::optional<size_t> quota = cpu_quota(root);
  std::filesystem::remove_all(root);
  return quota;
}

TEST(Threads, QuotasOfEitherCgroupVersionAtAnyDepth) {
  const std::string unified = "35 24 0:30 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw\n";
  EXPECT_EQ(quota_with({{"proc/self/mountinfo", unified},
                        {"proc/self/cgroup", "0::/pods/pod/job\n"},
                        {"sys/fs/cgroup/pods/cpu.max", "800000 100000\n"},
                        {"sys/fs/cgroup/pods/pod/cpu.max", "250000 100000\n"},
                        {"sys/fs/cgroup/pods/pod/job/cpu.max", "max 100000\n"}}),
            3);
  EXPECT_EQ(quota_with({{"proc/self/mountinfo", unified},
                        {"proc/self/cgroup", "0::/\n"},
                        {"sys/fs/cgroup/cpu.max", "max 100000\n"}}),
            std::nullopt);
  EXPECT_EQ(quota_with({{"proc/self/mountinfo",
                         "7 6 0:3 /docker/a /cg/set ro - cgroup cgroup rw,cpuset\n"
                         "8 6 0:4 /docker/a /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"},
                        {"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/a/job\n"},
                        {"cg/cpu/cpu.cfs_quota_us", "-1\n"},
                        {"cg/cpu/cpu.cfs_period_us", "100000\n"},
                        {"cg/cpu/job/cpu.cfs_quota_us", "200000\n"},
                        {"cg/cpu/job/cpu.cfs_period_us", "50000\n"}}),
            4);
}

}  // namespace
}  // namespace rowcast::testing
