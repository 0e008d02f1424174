#include "base/notices.h"

#include "base/fork_safe.h"
#include "base/text.h"

namespace rowcast {

void Notices::post(size_t file, const std::string& name, const Notice& notice) {
  Posted made{{file, notice.line - 1},
              concat(printable(name), notice.line != 0 ? concat(", line ", notice.line) : "", ": ",
                     notice.problem)};
  const std::scoped_lock lock(fork_safe_mutex<Notices>());
  Posted& kept = posted_.try_emplace(notice.kind, made).first->second;
  if (!kept.message.empty() && made.place < kept.place) kept = std::move(made);
}

void Notices::add_once(Doubt kind, std::string message) {
  const std::scoped_lock lock(fork_safe_mutex<Notices>());
  posted_.try_emplace(kind, Posted{{}, std::move(message)});
}

void Notices::add(std::string message) {
  const std::scoped_lock lock(fork_safe_mutex<Notices>());
  others_.push_back(std::move(message));
}

std::vector<std::string> Notices::take() {
  const std::scoped_lock lock(fork_safe_mutex<Notices>());
  std::vector<std::string> messages;
  for (auto& [kind, posted] : posted_) {
    if (!posted.message.empty()) messages.push_back(std::exchange(posted.message, {}));
  }
  for (std::string& message : std::exchange(others_, {})) messages.push_back(std::move(message));
  return messages;
}

}  // namespace rowcast
