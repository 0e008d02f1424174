#include "base/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>

#include "base/fork_safe.h"
#include "base/os.h"

namespace rowcast {
namespace {

constexpr size_t kSmallest = 256;
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kLargestPooled = size_t{40} << 20;

// AddressSanitizer sees only malloc's memory, and cannot see a use after a return to the pool.
#ifdef ROWCAST_NO_POOL
constexpr size_t kSmallestMapped = SIZE_MAX;
constexpr size_t kPoolBytes = 0;
#else
constexpr size_t kSmallestMapped = size_t{128} << 10;
constexpr size_t kPoolBytes = size_t{96} << 20;
#endif
// kPoolBytes suits this many threads. More threads raise the limit in proportion.
constexpr size_t kThreadsOfPool = 8;

// Use four size classes per doubling, so that similar requests share buffers. Above one huge page,
// sizes are whole huge pages.
size_t rounded(size_t bytes) {
  if (bytes > SIZE_MAX / 4) throw std::bad_alloc();
  bytes = std::max(bytes, kSmallest);
  size_t step = std::bit_floor(bytes) / 4;
  if (bytes > kHugePage) step = bytes > kLargestPooled ? kHugePage : std::max(step, kHugePage);
  return (bytes + step - 1) / step * step;
}

// A mapping of a huge page or more is aligned to one, by mapping extra and trimming both ends.
char* map(size_t bytes) {
  const size_t slack = bytes >= kHugePage ? kHugePage : 0;
  void* mapping = mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  char* start = static_cast<char*>(mapping);
  if (slack == 0) return start;
  const size_t lead = -reinterpret_cast<uintptr_t>(start) % kHugePage;
  if (lead != 0) munmap(start, lead);
  munmap(start + lead + bytes, slack - lead);
  os::prefer_huge_pages(start + lead, bytes);
  return start + lead;
}

char* allocate(size_t bytes) {
  if (bytes >= kSmallestMapped) return map(bytes);
  void* memory = std::aligned_alloc(kAlignment, bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<char*>(memory);
}

void deallocate(char* data, size_t bytes) {
  if (bytes >= kSmallestMapped) {
    munmap(data, bytes);
  } else {
    std::free(data);
  }
}

class Pool {
 public:
  // The pool is never destroyed, since tensors may outlive static destructors.
  static Pool& get() {
    static Pool* const pool = new Pool;
    return *pool;
  }

  char* take(size_t bytes) {
    const std::scoped_lock lock(fork_safe_mutex<Pool>());
    Shelf& shelf = shelves_[shelf_of(bytes)];
    shelf.last_use = ++clock_;
    return shelf.top == nullptr ? nullptr : pop(shelf);
  }

  void give(char* data, size_t bytes) {
    std::unique_lock lock(fork_safe_mutex<Pool>());
    Shelf& shelf = shelves_[shelf_of(bytes)];
    shelf.bytes = bytes;
    std::memcpy(data, static_cast<const void*>(&shelf.top), sizeof shelf.top);
    shelf.top = data;
    held_ += bytes;
    // Evict from the size class that was requested least recently.
    while (held_ > limit_) {
      Shelf& stale = *std::ranges::min_element(
          shelves_, {}, [](const Shelf& s) { return s.top == nullptr ? UINT64_MAX : s.last_use; });
      const auto [dropped, size] = std::pair(pop(stale), stale.bytes);
      // Unmapping is slow, and other threads must not wait for it.
      lock.unlock();
      deallocate(dropped, size);
      lock.lock();
    }
  }

  void size_for(size_t threads) {
    const std::scoped_lock lock(fork_safe_mutex<Pool>());
    limit_ = std::max(limit_, kPoolBytes / kThreadsOfPool * threads);
  }

 private:
  // A stack of free buffers of one size, linked through their first bytes.
  struct Shelf {
    char* top = nullptr;
    size_t bytes = 0;
    uint64_t last_use = 0;
  };

  static size_t shelf_of(size_t bytes) {
    const size_t power = std::bit_width(bytes) - 1;
    return 4 * (power - 8) + (bytes >> (power - 2)) % 4;
  }

  char* pop(Shelf& shelf) {
    char* data = shelf.top;
    std::memcpy(static_cast<void*>(&shelf.top), data, sizeof shelf.top);
    held_ -= shelf.bytes;
    return data;
  }

  std::array<Shelf, 72> shelves_;
  size_t held_ = 0;
  size_t limit_ = kPoolBytes;
  uint64_t clock_ = 0;
};

bool is_pooled(size_t bytes) { return bytes <= std::min(kLargestPooled, kPoolBytes); }

}  // namespace

char* take_from_pool(size_t bytes) {
  bytes = rounded(bytes);
  char* data = is_pooled(bytes) ? Pool::get().take(bytes) : nullptr;
  return data != nullptr ? data : allocate(bytes);
}

void return_to_pool(char* data, size_t bytes) {
  bytes = rounded(bytes);
  if (is_pooled(bytes)) {
    Pool::get().give(data, bytes);
  } else {
    deallocate(data, bytes);
  }
}

void size_pool_for(size_t threads) { Pool::get().size_for(threads); }

Buffer::Buffer(size_t bytes) : data_(take_from_pool(bytes)), capacity_(rounded(bytes)) {}

Buffer::~Buffer() {
  if (data_ != nullptr) return_to_pool(data_, capacity_);
}

void Buffer::reserve(size_t bytes, size_t used) {
  if (bytes <= capacity_ && data_ != nullptr) return;
  if (capacity_ >= std::max(kHugePage, kSmallestMapped)) {
    // Moving into an aligned mapping keeps the huge pages whole.
    const size_t capacity = rounded(bytes);
    char* place = map(capacity);
    if (os::move_pages(data_, capacity_, place, capacity)) {
      data_ = place;
      capacity_ = capacity;
      return;
    }
    munmap(place, capacity);
  }
  Buffer larger(bytes);
  if (used != 0 && data_ != nullptr) std::memcpy(larger.data_, data_, used);
  swap(larger);
}

void Buffer::fault_ahead(size_t begin, size_t end) const {
  if (capacity_ < std::max(2 * kHugePage, kSmallestMapped)) return;
  constexpr size_t kAhead = kHugePage;
  const size_t first = (begin + kAhead + kHugePage - 1) / kHugePage * kHugePage;
  for (size_t page = first; page < std::min(end + kAhead, capacity_); page += kHugePage)
    os::populate(data_ + page, 1);
}

std::string_view Arena::copy(std::string_view text) {
  char* start = allocate(text.size());
  std::ranges::copy(text, start);
  return {start, text.size()};
}

void Arena::add_block(size_t bytes) {
  const size_t usual = size_t{4096} << std::min<size_t>(2 * blocks_.size(), 6);
  const Buffer& block = blocks_.emplace_back(std::max(bytes + kSlack, usual));
  next_ = block.data();
  free_ = block.capacity() - kSlack;
}

}  // namespace rowcast
