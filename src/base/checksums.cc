#include "base/checksums.h"

#ifdef ROWCAST_HAS_ISAL
#include <isa-l/crc.h>
#else
#include <zlib.h>

#include <array>
#include <cstring>
#endif

namespace rowcast {
namespace {

unsigned char* unsigned_bytes(std::string_view text) {
  return reinterpret_cast<unsigned char*>(const_cast<char*>(text.data()));
}

}  // namespace

#ifdef ROWCAST_HAS_ISAL

uint32_t text_checksum(std::string_view text, uint32_t before) {
  return crc32_iscsi(unsigned_bytes(text), static_cast<int>(text.size()), before);
}

uint32_t gzip_checksum(std::string_view text, uint32_t before) {
  return crc32_gzip_refl(before, unsigned_bytes(text), text.size());
}

#else

uint32_t text_checksum(std::string_view text, uint32_t before) {
  // Slicing-by-8: table k holds the remainder of a byte that is followed by k zero bytes.
  static constexpr auto kRemainders = [] {
    constexpr uint32_t kCastagnoli = 0x82F63B78;
    std::array<std::array<uint32_t, 256>, 8> tables{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t remainder = byte;
      for (auto& table : tables) {
        for (int bit = 0; bit < 8; ++bit)
          remainder = remainder >> 1 ^ (remainder & 1) * kCastagnoli;
        table[byte] = remainder;
      }
    }
    return tables;
  }();
  uint32_t sum = before;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    word ^= sum;
    sum = 0;
    for (size_t i = 0; i < sizeof word; ++i) sum ^= kRemainders[7 - i][word >> 8 * i & 255];
  }
  for (const char byte : text)
    sum = sum >> 8 ^ kRemainders[0][(sum ^ static_cast<uint8_t>(byte)) & 255];
  return sum;
}

uint32_t gzip_checksum(std::string_view text, uint32_t before) {
  return static_cast<uint32_t>(crc32_z(before, unsigned_bytes(text), text.size()));
}

#endif

}  // namespace rowcast
