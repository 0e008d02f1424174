#include "tensorflow/file_system.h"

#include <array>
#include <atomic>

#include "rowcast/api.h"
#include "tensorflow/op.h"

namespace rowcast::tensorflow {
namespace {

constexpr size_t kMessageSize = 1024;

/// Reads `size` bytes at `offset` to `to` and stores their count in result[0]; or, if `to` is null,
/// stores the file's size and time. Returns a TensorFlow status code, with its text in `message`.
using FileCall = int (*)(const char* path, uint64_t offset, char* to, uint64_t size,
                         uint64_t* result, char* message);

std::atomic<FileCall> file_call = nullptr;

std::array<uint64_t, 2> call(const std::string& path, uint64_t offset, char* to, size_t size) {
  const FileCall lent = file_call;
  if (lent == nullptr) {
    throw Failure(
        Code::failed_precondition,
        path + ": a path with a scheme needs `import rowcast.tensorflow` in this process");
  }
  std::array<uint64_t, 2> result{};
  std::array<char, kMessageSize> message{};
  const auto code =
      static_cast<Code>(lent(path.c_str(), offset, to, size, result.data(), message.data()));
  if (code != Code::ok) throw Failure(code, message.data());
  return result;
}

}  // namespace

extern "C" ROWCAST_API void rowcast_lend_file_system(FileCall lent) { file_call = lent; }

std::shared_ptr<Input> input_for(const std::string& path) {
  if (path.starts_with('/') || path.find("://") == std::string::npos) return path_input(path);
  const auto version = [path] {
    const auto [size, modified] = call(path, 0, nullptr, 0);
    return FileVersion{size, modified};
  };
  const auto read = [path](uint64_t offset, char* to, size_t size) {
    return call(path, offset, to, size)[0];
  };
  return foreign_input(path, {version, read, true});
}

}  // namespace rowcast::tensorflow
