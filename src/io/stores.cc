#include "io/stores.h"

#include <cxxabi.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <random>

#include "base/errand.h"
#include "base/interrupts.h"
#include "base/text.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

constexpr int kMostTries = 7;
constexpr std::chrono::milliseconds kFirstPause{100};

std::atomic<StoreCall> store_call = nullptr;

// What fits goes to `room`, and the rest to `text`.
struct Answer {
  static void give(void* sink, const char* bytes, size_t size) {
    Answer& answer = *static_cast<Answer*>(sink);
    if (bytes == nullptr) {
      answer = {};
    } else if (answer.given + size <= answer.room.size()) {
      std::memcpy(&answer.room[answer.given], bytes, size);
    } else {
      answer.text.append(bytes, size);
    }
    answer.given += size;
  }

  std::span<char> room;
  size_t given = 0;
  std::string text;
};

int try_once(const std::string& request, const std::string& url, Answer& answer) {
  const StoreCall call = store_call;
  if (call == nullptr)
    throw FileError(url, "URLs are read through Python: import rowcast.tensorflow in this process",
                    ENOSYS);
  try {
    return call(request.data(), request.size(), Answer::give, &answer);
  } catch (const abi::__forced_unwind&) {
    // Python is exiting, and ends any thread that wants the GIL. C++ frames do not survive that.
    while (true) pause();
  }
}

std::string ask(std::string_view verb, const std::string& address, const std::string& arguments,
                std::span<char> room = {}) {
  const std::string url = url_of(address);
  const std::string key = address.substr(std::min(url.size() + 1, address.size()));
  const std::string request = concat(verb, '\0', url, '\0', key, '\0', arguments);
  for (int tries = 1;; ++tries) {
    Answer answer{room};
    const int code = try_once(request, url, answer);
    if (code == 0 && (room.empty() || answer.given == room.size())) return std::move(answer.text);
    if (code == ESTALE) throw_changed(url);
    if (code != 0 && code != EAGAIN) throw FileError(url, answer.text, code);
    const std::string problem =
        code != 0 ? answer.text : concat("it gave ", answer.given, " bytes of ", room.size());
    if (tries == kMostTries)
      throw FileError(url, concat(problem, "; gave up after ", tries, " tries"), EIO);
    // At random, so that many ranks do not all come back at once.
    const auto longest = kFirstPause * (1 << (tries - 1));
    InterruptCheck::sleep(longest / 2 + longest * (std::random_device()() % 512) / 1024);
  }
}

// On another thread, so that this one can be interrupted.
std::string ask_and_wait(std::string_view verb, const std::string& address,
                         const std::string& arguments = "") {
  const auto answer = std::make_shared<std::string>();
  Errand([=] { *answer = ask(verb, address, arguments); }).wait();
  return std::move(*answer);
}

}  // namespace

void lend_stores(StoreCall call) { store_call = call; }

bool is_url(std::string_view path) {
  return !path.starts_with('/') && path.find("://") != std::string_view::npos;
}

std::vector<std::string> list_remote(const std::string& address) {
  const std::string urls = ask_and_wait("list", address);
  const std::string key = address.substr(url_of(address).size());
  std::vector<std::string> addresses;
  for (size_t at = 0, end = 0; (end = urls.find('\0', at)) != std::string::npos; at = end + 1)
    addresses.push_back(urls.substr(at, end - at) + key);
  return addresses;
}

FileVersion remote_version(const std::string& address) {
  const std::string numbers = ask_and_wait("version", address);
  size_t end = 0;
  const uint64_t size = std::stoull(numbers, &end);
  return {.size = size, .modified = std::stoull(numbers.substr(end))};
}

void upload(const std::string& path, const std::string& address) {
  ask_and_wait("upload", address, path);
}

void fetch(const std::string& address, const FileVersion& version, ByteRange range, char* to) {
  ask("read", address,
      concat(version.size, ' ', version.modified, ' ', range.offset, ' ', range.size),
      {to, range.size});
}

}  // namespace rowcast
