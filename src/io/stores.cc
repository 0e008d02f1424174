#include "io/stores.h"

#include <atomic>
#include <cerrno>
#include <cstring>
#include <random>

#include "base/interrupts.h"
#include "base/io_task.h"
#include "base/python_exit.h"
#include "base/text.h"
#include "rowcast/error.h"

namespace rowcast {
namespace {

constexpr int kMostTries = 7;
constexpr std::chrono::milliseconds kFirstPause{100};

std::atomic<StoreCall> store_call = nullptr;

// Collects the callback's answer. What fits goes to `room`, and the rest to `text`.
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

// Splits text into NUL-terminated fields.
std::vector<std::string> fields_of(const std::string& text) {
  std::vector<std::string> fields;
  for (size_t at = 0, end = 0; (end = text.find('\0', at)) != std::string::npos; at = end + 1)
    fields.push_back(text.substr(at, end - at));
  return fields;
}

int try_once(const std::string& request, const std::string& url, Answer& answer) {
  const StoreCall call = store_call;
  if (call == nullptr)
    throw FileError(url, "URLs are read through Python: import rowcast.tensorflow in this process",
                    ENOSYS);
  return call_python([&] { return call(request.data(), request.size(), Answer::give, &answer); });
}

std::string ask(std::string_view verb, const std::string& address, const std::string& arguments,
                std::span<char> room = {}) {
  const size_t end = std::min(address.find('\0'), address.size());
  const std::string key = address.substr(std::min(end + 1, address.size()));
  const std::string request = concat(verb, '\0', url_of(address), '\0', key, '\0', arguments);
  const std::string url = shown_url(address);
  for (int tries = 1;; ++tries) {
    Answer answer{room};
    const int code = try_once(request, url, answer);
    if (code == 0 && (room.empty() || answer.given == room.size())) return std::move(answer.text);
    if (code == ESTALE) throw_changed(url);
    if (code != 0 && code != EAGAIN) throw FileError(url, answer.text, code);
    const std::vector<std::string> said = fields_of(answer.text + '\0');
    const std::string problem =
        code != 0 ? said[0] : concat("it gave ", answer.given, " bytes of ", room.size());
    if (tries == kMostTries)
      throw FileError(url, concat(problem, "; gave up after ", tries, " tries"), EIO);
    // Add jitter to the back-off, so that many ranks do not all retry at once.
    const auto longest = kFirstPause * (1 << (tries - 1));
    const std::chrono::seconds asked(code != 0 && said.size() > 1 ? std::stoi(said[1]) : 0);
    InterruptCheck::sleep(asked + longest / 2 + longest * (std::random_device()() % 512) / 1024);
  }
}

// Asks on an IoTask's thread, so that the calling thread can be interrupted.
std::string ask_and_wait(std::string_view verb, const std::string& address,
                         const std::string& arguments = "") {
  const auto answer = std::make_shared<std::string>();
  IoTask([=] { *answer = ask(verb, address, arguments); }).wait();
  return std::move(*answer);
}

std::vector<TreeEntry> ask_for_entries(std::string_view verb, const std::string& address) {
  const std::vector<std::string> fields = fields_of(ask_and_wait(verb, address));
  const std::string key = address.substr(url_of(address).size());
  std::vector<TreeEntry> entries;
  for (size_t at = 0; at + 4 <= fields.size(); at += 4) {
    entries.push_back({fields[at], fields[at + 1] + key,
                       static_cast<TreeEntry::Kind>(fields[at + 2][0]), fields[at + 3]});
  }
  return entries;
}

}  // namespace

void lend_stores(StoreCall call) { store_call = call; }

bool is_url(std::string_view path) {
  return !path.starts_with('/') && path.find("://") != std::string_view::npos;
}

std::string shown_url(const std::string& address) {
  std::string url = url_of(address);
  // Outside HTTP, a question mark is a wildcard unless a key and a value follow.
  const size_t query = url.find('?');
  const bool is_web = url.find("http://") < query || url.find("https://") < query;
  if (query != std::string::npos && (is_web || url.find('=', query) < url.find('/', query)))
    url.replace(query + 1, std::string::npos, "...");
  for (size_t at = 0; (at = url.find("://", at)) != std::string::npos;) {
    at += 3;
    const std::string_view server = std::string_view(url).substr(at, url.find('/', at) - at);
    const size_t colon = server.find(':');
    if (const size_t end = server.rfind('@'); end != std::string_view::npos && colon < end)
      url.replace(at + colon + 1, end - colon - 1, "...");
  }
  return url;
}

std::vector<FoundFile> find_remote(const std::string& address) {
  // The answer is a file, or a folder whose `name` is the pattern to match in it.
  const TreeEntry root = ask_for_entries("find", address).at(0);
  if (root.kind == TreeEntry::Kind::file) return {{{}, address}};
  const auto list = [](const std::string& folder, const std::string& /*only*/) {
    return ask_for_entries("list", folder);
  };
  return find_files({list, kThreadsForRemoteFiles}, root, root.name, shown_url(address));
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

void fetch(const std::string& address, const FileVersion& version, ByteRange range, bool is_checked,
           char* to) {
  ask("read", address,
      concat(version.size, ' ', version.modified, ' ', range.offset, ' ', range.size, ' ',
             int{is_checked}),
      {to, range.size});
}

}  // namespace rowcast
