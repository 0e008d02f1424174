// Aligned memory from a bounded, process-wide pool. Buffers are reused because faulting in fresh
// pages costs more than decoding into them.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace rowcast {

inline constexpr size_t kAlignment = 64;

/// Any thread may take memory or return it. `bytes` must be the same in both calls.
char* take_from_pool(size_t bytes);
void return_to_pool(char* data, size_t bytes);
/// Raises the pool's limit to suit this many threads. The limit never falls.
void size_pool_for(size_t threads);

/// Allocates from the pool. Elements that `resize` adds are left uninitialised.
template <class T>
struct PoolAllocator {
  using value_type = T;

  T* allocate(size_t count) { return reinterpret_cast<T*>(take_from_pool(count * sizeof(T))); }
  void deallocate(T* data, size_t count) {
    return_to_pool(reinterpret_cast<char*>(data), count * sizeof(T));
  }
  void construct(T* /*place*/) {}
  bool operator==(const PoolAllocator&) const = default;
};

template <class T>
using PooledVector = std::vector<T, PoolAllocator<T>>;

/// Uninitialised, aligned bytes that return to the pool when dropped.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t bytes);
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] size_t capacity() const { return capacity_; }

  /// Faults in the huge pages that start a little after [begin, end). Threads that fill
  /// neighbouring ranges would otherwise each zero the same page.
  void fault_ahead(size_t begin, size_t end) const;

  /// Makes room for `bytes`, keeping the first `used`. Large buffers move without a copy.
  void reserve(size_t bytes, size_t used);

 private:
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
  }

  char* data_ = nullptr;
  size_t capacity_ = 0;
};

/// A buffer that is filled from the front.
class GrowingBuffer {
 public:
  /// Adds `bytes` to the end and returns where they start.
  char* extend(size_t bytes) {
    if (size_ + bytes > buffer_.capacity() || buffer_.data() == nullptr) {
      buffer_.reserve(2 * size_ + bytes, size_);
    }
    return buffer_.data() + std::exchange(size_, size_ + bytes);
  }
  void reserve(size_t bytes) { buffer_.reserve(bytes, size_); }
  [[nodiscard]] std::string_view bytes() const { return {buffer_.data(), size_}; }
  void clear() { size_ = 0; }
  Buffer release() && { return std::move(buffer_); }

 private:
  Buffer buffer_;
  size_t size_ = 0;
};

/// Storage for text that never moves once it is written.
class Arena {
 public:
  /// Callers may read this many bytes past any allocation, and write them past the latest one.
  static constexpr size_t kSlack = 128;

  char* allocate(size_t bytes) {
    if (bytes > free_ || next_ == nullptr) add_block(bytes);
    free_ -= bytes;
    return std::exchange(next_, next_ + bytes);
  }
  std::string_view copy(std::string_view text);

 private:
  void add_block(size_t bytes);

  std::vector<Buffer> blocks_;
  char* next_ = nullptr;
  size_t free_ = 0;
};

}  // namespace rowcast
