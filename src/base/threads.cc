#include "base/threads.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <fstream>
#include <list>
#include <utility>

namespace rowcast {
namespace {

thread_local InterruptCheck* innermost = nullptr;

struct Stopped : std::exception {};

}  // namespace

InterruptCheck::InterruptCheck(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost, this)) {}

InterruptCheck::~InterruptCheck() { innermost = outer_; }

void InterruptCheck::check() {
  if (innermost != nullptr) innermost->check_();
}

Worker::Worker(std::function<void()> work)
    : thread_([this, work = std::move(work)] {
        pthread_setname_np(pthread_self(), "rowcast");
        const InterruptCheck interrupts([this] {
          if (stopped_) throw Stopped();
        });
        try {
          work();
        } catch (const Stopped&) {
          return;
        }
      }) {}

Worker::~Worker() {
  stop();
  thread_.join();
}

size_t usable_cores() {
  cpu_set_t allowed;
  size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : std::thread::hardware_concurrency();
  size_t quota = 0;
  size_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period != 0) {
    cores = std::min(cores, (quota + period - 1) / period);
  }
  return std::max<size_t>(cores, 1);
}

void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& task) {
  if (threads <= 1 || count <= 1) {
    for (size_t i = 0; i < count; ++i) task(i);
    return;
  }
  std::mutex mutex;
  std::condition_variable changed;
  size_t next = 0;
  size_t running = std::min(threads, count);
  size_t failed = count;
  std::exception_ptr failure;
  const auto work = [&] {
    std::unique_lock lock(mutex);
    while (next < failed) {
      const size_t i = next++;
      lock.unlock();
      try {
        InterruptCheck::check();
        task(i);
        lock.lock();
      } catch (...) {
        lock.lock();
        if (i < failed) std::tie(failed, failure) = std::pair(i, std::current_exception());
      }
    }
    if (--running == 0) changed.notify_one();
  };
  std::list<Worker> workers;
  while (workers.size() < std::min(threads, count)) workers.emplace_back(work);
  std::unique_lock lock(mutex);
  InterruptCheck::wait(changed, lock, [&] { return running == 0; });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace rowcast
