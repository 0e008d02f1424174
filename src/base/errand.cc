#include "base/errand.h"

#include <unistd.h>

#include <atomic>
#include <deque>
#include <future>
#include <thread>

#include "base/fork_safe.h"
#include "base/interrupts.h"
#include "base/os.h"

namespace rowcast {

struct Errand::State {
  std::packaged_task<void()> work;
  std::shared_future<void> result = work.get_future();
  std::atomic<bool> is_wanted = true;
  std::atomic<bool> is_taken = false;
};

namespace {

constexpr size_t kMostRunning = 64;

struct Unwanted : std::exception {};

struct Errands {
  std::deque<std::shared_ptr<Errand::State>> queue;
  size_t threads = 0;
  pid_t process = getpid();
};

// Under the mutex. A forked child has none of its parent's threads.
Errands& errands() {
  static auto* all = new Errands;
  if (all->process != getpid()) all = new Errands;
  return *all;
}

std::shared_ptr<Errand::State> next_or_leave() {
  const std::scoped_lock lock(fork_safe_mutex<Errand>());
  Errands& all = errands();
  if (all.queue.empty()) {
    --all.threads;
    return nullptr;
  }
  std::shared_ptr<Errand::State> next = std::move(all.queue.front());
  all.queue.pop_front();
  return next;
}

void run_errands() {
  os::name_this_thread("rowcast fetch");
  while (const std::shared_ptr<Errand::State> state = next_or_leave()) {
    const InterruptCheck interrupts([&] {
      if (!state->is_wanted) throw Unwanted();
    });
    if (state->is_wanted && !state->is_taken.exchange(true)) state->work();
  }
}

bool has_threads() {
  const std::scoped_lock lock(fork_safe_mutex<Errand>());
  return errands().threads != 0;
}

}  // namespace

Errand::Errand(std::function<void()> work)
    : state_(std::make_shared<State>(std::packaged_task<void()>(std::move(work)))) {
  const std::scoped_lock lock(fork_safe_mutex<Errand>());
  Errands& all = errands();
  try {
    if (all.threads < kMostRunning) {
      std::thread(run_errands).detach();
      ++all.threads;
    }
  } catch (const std::system_error&) {
    if (all.threads == 0) return;  // `wait` runs it.
  }
  all.queue.push_back(state_);
}

Errand::~Errand() { state_->is_wanted = false; }

void Errand::wait() const {
  while (state_->result.wait_for(InterruptCheck::kInterval) != std::future_status::ready) {
    InterruptCheck::check();
    if (!has_threads() && !state_->is_taken.exchange(true)) state_->work();
  }
  state_->result.get();
}

}  // namespace rowcast
