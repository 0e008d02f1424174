#include "base/io_task.h"

#include <unistd.h>

#include <atomic>
#include <deque>
#include <future>
#include <thread>

#include "base/fork_safe.h"
#include "base/interrupts.h"
#include "base/os.h"

namespace rowcast {

struct IoTask::State {
  std::packaged_task<void()> work;
  std::shared_future<void> result = work.get_future();
  std::atomic<bool> is_wanted = true;
  std::atomic<bool> is_taken = false;
};

namespace {

constexpr size_t kMostRunning = 64;

struct Unwanted : std::exception {};

struct IoTasks {
  std::deque<std::shared_ptr<IoTask::State>> queue;
  size_t threads = 0;
  pid_t process = getpid();
};

// Call this under the mutex. A forked child has none of its parent's threads, so it starts afresh.
IoTasks& io_tasks() {
  static auto* all = new IoTasks;
  if (all->process != getpid()) all = new IoTasks;
  return *all;
}

// Returns null if the queue is empty, and the calling thread must then exit.
std::shared_ptr<IoTask::State> next_or_leave() {
  const std::scoped_lock lock(fork_safe_mutex<IoTask>());
  IoTasks& all = io_tasks();
  if (all.queue.empty()) {
    --all.threads;
    return nullptr;
  }
  std::shared_ptr<IoTask::State> next = std::move(all.queue.front());
  all.queue.pop_front();
  return next;
}

void run_io_tasks() {
  os::name_this_thread("rowcast fetch");
  while (const std::shared_ptr<IoTask::State> state = next_or_leave()) {
    const InterruptCheck interrupts([&] {
      if (!state->is_wanted) throw Unwanted();
    });
    if (state->is_wanted && !state->is_taken.exchange(true)) state->work();
  }
}

bool has_threads() {
  const std::scoped_lock lock(fork_safe_mutex<IoTask>());
  return io_tasks().threads != 0;
}

}  // namespace

IoTask::IoTask(std::function<void()> work)
    : state_(std::make_shared<State>(std::packaged_task<void()>(std::move(work)))) {
  const std::scoped_lock lock(fork_safe_mutex<IoTask>());
  IoTasks& all = io_tasks();
  try {
    if (all.threads < kMostRunning) {
      std::thread(run_io_tasks).detach();
      ++all.threads;
    }
  } catch (const std::system_error&) {
    if (all.threads == 0) return;  // `wait` runs it.
  }
  all.queue.push_back(state_);
}

IoTask::~IoTask() { state_->is_wanted = false; }

void IoTask::wait() const {
  while (state_->result.wait_for(InterruptCheck::kInterval) != std::future_status::ready) {
    InterruptCheck::check();
    if (!has_threads() && !state_->is_taken.exchange(true)) state_->work();
  }
  state_->result.get();
}

}  // namespace rowcast
