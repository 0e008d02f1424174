#include "decode/convert/hex.h"

#include <cstring>

#include "decode/scalar/numbers.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

constexpr uint64_t kEach = 0x0101010101010101;

struct Digits {
  uint64_t value;
  uint64_t faults;
};

// The `size` bytes before `end`, of up to eight, all at once. With none, the value is 0.
Digits last_digits(const char* end, size_t size) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, end - sizeof bytes, sizeof bytes);
  const uint64_t own = ~(UINT64_MAX >> 4 * size >> 4 * size);
  bytes &= own;
  // The top bit of each byte says whether it is in the range. No byte below 0x80 carries.
  const auto is_in = [](uint64_t word, uint64_t low, uint64_t high) {
    return (word + kEach * (0x80 - low)) & ~(word + kEach * (0x7F - high));
  };
  const uint64_t letters = is_in(bytes | kEach * 0x20, 'a', 'f') & kEach * 0x80;
  const uint64_t faults = (~(letters | is_in(bytes, '0', '9')) | bytes) & own & kEach * 0x80;
  uint64_t value = __builtin_bswap64((bytes & kEach * 0x0F) + (letters >> 7) * 9);
  value = (value | value >> 4) & 0x00FF00FF00FF00FF;
  value = (value | value >> 8) & 0x0000FFFF0000FFFF;
  return {(value | value >> 16) & 0xFFFFFFFF, faults};
}

template <size_t kSize>
void convert(const Cells cells, const Group& group, const Plan& plan, char* out,
             std::vector<uint32_t>& failed) {
  const uint64_t most = largest(group.field->dtype);
  const uint64_t fill = group.fill.value_or(0);
  // A user's word for a missing value may be a number, which only the plain path knows.
  const size_t least_size = group.field->na ? SIZE_MAX : group.fill ? 0 : 1;
  for (uint32_t i = 0; i < cells.count; ++i) {
    const size_t size = cells[i].size();
    auto [value, faults] = last_digits(cells[i].end(), std::min<size_t>(size, 8));
    if (size > 8) {
      const Digits high = last_digits(cells[i].end() - 8, std::min<size_t>(size - 8, 8));
      value |= high.value << 32;
      faults |= high.faults | uint64_t{size > 16};
    }
    const bool is_proven = (int{faults == 0} & int{value <= most} & int{size >= least_size}) != 0;
    value |= fill & (0 - uint64_t{size == 0});
    if (!is_proven) {
      const ParsedNumber parsed = parse_cell(cells[i], group, plan);
      if (parsed.fault != NumberFault::none) failed.push_back(i);
      value = parsed.bits;
    }
    std::memcpy(out + i * kSize, &value, kSize);
  }
}

}  // namespace

void convert_hex(const Cells& cells, const Group& group, const Plan& plan, char* out,
                 std::vector<uint32_t>& failed) {
  const size_t size = size_of(group.field->dtype);
  (size == 8   ? convert<8>
   : size == 4 ? convert<4>
   : size == 2 ? convert<2>
               : convert<1>)(cells, group, plan, out, failed);
}

}  // namespace rowcast
