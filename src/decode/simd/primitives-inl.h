// Steps that the kernels share. Every intrinsic has a portable form beside it.

#include <hwy/highway.h>

#include <bit>
#include <cstring>
#include <utility>

#include "decode/kernels.h"
#include "decode/simd/tables.h"

// Forces a lambda inline. A call would pass vectors through memory, and reload every constant.
#define ROWCAST_INLINE HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<uint8_t> d8;
inline constexpr hn::ScalableTag<int8_t> di8;
inline constexpr hn::ScalableTag<uint16_t> d16;
inline constexpr hn::ScalableTag<uint32_t> d32;
inline constexpr hn::ScalableTag<int32_t> di32;
inline constexpr hn::ScalableTag<uint64_t> d64;
inline constexpr hn::ScalableTag<int64_t> di64;
inline constexpr hn::ScalableTag<float> df32;
inline constexpr hn::ScalableTag<double> df64;

using Bytes = hn::Vec<decltype(d8)>;
using ByteMask = hn::Mask<decltype(d8)>;
using V32 = hn::Vec<decltype(d32)>;
using I32 = hn::Vec<decltype(di32)>;
using V64 = hn::Vec<decltype(d64)>;
using Mask64 = hn::Mask<decltype(d64)>;
using Doubles = hn::Vec<decltype(df64)>;

inline constexpr size_t kVectorBytes = hn::MaxLanes(d8);

HWY_INLINE const uint8_t* as_bytes(const char* text) {
  return reinterpret_cast<const uint8_t*>(text);
}

HWY_INLINE Bytes splat(int byte) { return hn::Set(d8, static_cast<uint8_t>(byte)); }

template <class D>
HWY_INLINE uint64_t mask_bits(D d, hn::Mask<D> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

HWY_INLINE uint64_t low_bits(size_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// The index of the lowest set bit, or any value if there is none. std::countr_zero tests for zero,
/// which GCC may compile to a branch.
HWY_INLINE uint32_t lowest_bit(uint64_t bits) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  auto place = static_cast<uint32_t>(_tzcnt_u64(bits));
#else
  auto place = static_cast<uint32_t>(__builtin_ctzll(bits | uint64_t{1} << 63));
#endif
  // Stops GCC from gathering several results into a vector, one slow insert at a time.
  asm("" : "+r"(place));
  return place;
}

/// A bit for each of 64 bytes that equals `byte`.
HWY_INLINE uint64_t match64(const char* text, Bytes byte) {
  uint64_t bits = 0;
  for (size_t at = 0; at < 64; at += kVectorBytes) {
    bits |= mask_bits(d8, hn::Eq(hn::LoadU(d8, as_bytes(text + at)), byte)) << at;
  }
  return bits;
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
/// Packs the bytes whose bits are set to the front, and leaves the rest undefined. The zeroing form
/// has a false dependency on the destination register on AMD.
HWY_INLINE Bytes compress_bytes(Bytes bytes, uint64_t bits) {
  return Bytes{_mm512_mask_compress_epi8(bytes.raw, bits, bytes.raw)};
}
#endif

/// Appends `base` plus the place of each set bit. May write up to 64 entries. `kUsual` is the most
/// that are expected, or 0 if that is not known.
template <int kUsual = 0>
HWY_INLINE uint32_t* append_positions(uint64_t bits, uint32_t base, uint32_t* out) {
  const int count = std::popcount(bits);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  // One byte-wide compress does what would take a loop or eight table look-ups.
  const Bytes places = compress_bytes(hn::Iota(d8, 0), bits);
  const V32 offset = hn::Set(d32, base);
  const auto store = [&](__m128i part, uint32_t* to) ROWCAST_INLINE {
    hn::StoreU(hn::Add(V32{_mm512_cvtepu8_epi32(part)}, offset), d32, to);
  };
  store(_mm512_castsi512_si128(places.raw), out);
  if (count > 16) store(_mm512_extracti32x4_epi32(places.raw, 1), out + 16);
  if (count > 32) {
    store(_mm512_extracti32x4_epi32(places.raw, 2), out + 32);
    store(_mm512_extracti32x4_epi32(places.raw, 3), out + 48);
  }
#else
  // Use fixed-size rounds, since a loop that runs until the bits end is mispredicted every time.
  constexpr int kRound = kUsual == 0 ? 6 : kUsual;
  if (kUsual < 64 && HWY_LIKELY(count <= (kUsual == 0 ? 2 : 1) * kRound)) {
    for (int round = 0; round < (kUsual == 0 ? count : 1); round += kRound) {
#pragma GCC unroll 16
      for (int i = 0; i < kRound; ++i, bits &= bits - 1) out[round + i] = base + lowest_bit(bits);
    }
  } else {
    const hn::CappedTag<uint32_t, 8> d;
    auto offset = hn::Set(d, base);
    uint32_t* to = out;
#pragma GCC unroll 8
    for (uint32_t at = 0; at < 64; at += 8, offset = hn::Add(offset, hn::Set(d, 8))) {
      const uint64_t byte = bits >> at & 0xFF;
      for (size_t i = 0; i < 8; i += hn::Lanes(d))
        hn::StoreU(hn::Add(hn::Load(d, &kWideSetBitPlaces[byte][i]), offset), d, to + i);
      to += std::popcount(byte);
    }
  }
#endif
  return out + count;
}

/// Loads 16 bytes for each 128-bit block, from `text` plus every `kStep`th offset.
template <size_t kStep, class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const char* text, const uint32_t* offsets) {
  // Plain loads and inserts beat gather instructions on every CPU that has both.
  if constexpr (hn::MaxLanes(D()) == 16) {
    return hn::LoadU(d, as_bytes(text + offsets[0]));
  } else {
    const hn::Half<D> half;
    constexpr size_t kSecondHalf = kStep * hn::MaxLanes(D()) / 32;
    return hn::Combine(d, load_blocks<kStep>(half, text, offsets + kSecondHalf),
                       load_blocks<kStep>(half, text, offsets));
  }
}

/// Sixteen bytes for each lane, as two 64-bit words.
struct WordPair {
  V64 first, second;
};

/// Loads, for each lane, the 16 bytes at `text` plus its offset.
HWY_INLINE WordPair load_word_pairs(const char* text, const uint32_t* offsets) {
  const V64 even = hn::BitCast(d64, load_blocks<2>(d8, text, offsets));
  const V64 odd = hn::BitCast(d64, load_blocks<2>(d8, text, offsets + 1));
  return {hn::InterleaveLower(d64, even, odd), hn::InterleaveUpper(d64, even, odd)};
}

HWY_INLINE V64 load_widened(const uint32_t* values) {
  return hn::PromoteTo(d64, hn::LoadU(hn::Rebind<uint32_t, decltype(d64)>(), values));
}

HWY_INLINE V64 load_lengths(const uint32_t* before, const uint32_t* end) {
  const hn::Rebind<uint32_t, decltype(d64)> d;
  return hn::PromoteTo(d64,
                       hn::Sub(hn::Sub(hn::LoadU(d, end), hn::LoadU(d, before)), hn::Set(d, 1)));
}

/// The lanes must be below 2^63, so that a signed comparison, which is one instruction, is right.
HWY_INLINE Mask64 below(V64 value, int64_t limit) {
  return hn::RebindMask(d64, hn::Lt(hn::BitCast(di64, value), hn::Set(di64, limit)));
}

HWY_INLINE Mask64 is_zero(V64 value) { return hn::Eq(value, hn::Zero(d64)); }

/// Copies each 32-bit lane's low byte to all four of its bytes.
HWY_INLINE Bytes spread32(I32 lanes) {
  alignas(16) static constexpr uint8_t kLow[16] = {0, 0, 0, 0, 4,  4,  4,  4,
                                                   8, 8, 8, 8, 12, 12, 12, 12};
  return hn::TableLookupBytes(hn::BitCast(d8, lanes), hn::LoadDup128(d8, kLow));
}

/// A weighted sum of each lane's four bytes. `in_pair` has the weights of the two bytes in a pair,
/// and `in_lane` those of the two pairs. The first weight is in the low half.
HWY_INLINE V32 weigh_bytes(Bytes bytes, uint16_t in_pair, uint32_t in_lane) {
#if HWY_ARCH_X86
  // Highway 1.0.3 has no pairwise multiply-add.
  const auto first = hn::Set(d16, in_pair).raw;
  const auto second = hn::Set(d32, in_lane).raw;
#if HWY_TARGET <= HWY_AVX3
  return V32{_mm512_madd_epi16(_mm512_maddubs_epi16(bytes.raw, first), second)};
#elif HWY_TARGET == HWY_AVX2
  return V32{_mm256_madd_epi16(_mm256_maddubs_epi16(bytes.raw, first), second)};
#else
  return V32{_mm_madd_epi16(_mm_maddubs_epi16(bytes.raw, first), second)};
#endif
#else
  const auto pairs =
      hn::ShiftRight<8>(hn::Mul(hn::BitCast(d16, bytes), hn::Set(d16, std::rotl(in_pair, 8))));
  return hn::ShiftRight<16>(hn::Mul(hn::BitCast(d32, pairs), hn::Set(d32, std::rotl(in_lane, 16))));
#endif
}

/// The value of the four digits in each lane, the first in the low byte.
HWY_INLINE V32 four_digits(Bytes digits) { return weigh_bytes(digits, 0x010A, 0x00010064); }

/// The low 32 bits of each lane, times `factor`.
HWY_INLINE V64 times(V64 value, uint32_t factor) {
  return hn::MulEven(hn::BitCast(d32, value), hn::Set(d32, factor));
}

HWY_INLINE V64 eight_digits(Bytes digits) {
  const V64 halves = hn::BitCast(d64, four_digits(digits));
  return hn::Add(times(halves, 10000), hn::ShiftRight<32>(halves));
}

/// Appends `base` plus the place of each set bit, where there is seldom any.
HWY_INLINE uint32_t* append_rare(uint64_t bits, size_t base, uint32_t* out) {
  for (; HWY_UNLIKELY(bits != 0); bits &= bits - 1) {
    *out++ = static_cast<uint32_t>(base + std::countr_zero(bits));
  }
  return out;
}

/// Runs `step(first, out)`, which stores `kLanes` values and returns a bit for each that it proved.
/// A partial last step stores to a spare buffer, so nothing is written past the end of `out`.
template <size_t kLanes, class T, class Step>
HWY_INLINE uint32_t* convert_all(size_t begin, size_t end, Lookahead* lookahead, T* out,
                                 uint32_t* declined, Step step) {
  Lookahead ahead = lookahead != nullptr ? *lookahead : Lookahead();
  const size_t pace = ahead.lines_for(kLanes);
  T spare[kLanes];
  size_t first = begin;
  for (; first < end; first += kLanes) {
    ahead.fetch(pace);
    for (size_t at = 0; at < kLanes * sizeof(T); at += 64)
      prefetch_to_write(reinterpret_cast<uintptr_t>(out + first) + at + 1024);
    const bool whole = first + kLanes <= end;
    const uint64_t unproved = ~step(first, whole ? out + first : spare) & low_bits(kLanes);
    if (HWY_UNLIKELY(unproved != 0)) {
      declined = append_rare(unproved & low_bits(end - first), first, declined);
    }
  }
  if (lookahead != nullptr) *lookahead = ahead;
  if (first > end) {
    first -= kLanes;
    std::memcpy(out + first, spare, (end - first) * sizeof(T));
  }
  return declined;
}

/// How many vectors of cells each pass of `convert_in_passes` handles before the next pass runs.
inline constexpr size_t kSlots = 16;

/// As `convert_all`, but runs each of `passes(first, slot)` over a few vectors of cells, and then
/// `step(first, slot, out)`. The CPU overlaps the iterations of a short pass, whereas one long
/// dependency chain would stall it.
template <size_t kLanes, class T, class Step, class... Passes>
HWY_INLINE size_t convert_in_passes(const Cells& cells, T* out, uint32_t* declined, Step step,
                                    Passes... passes) {
  uint32_t* next = declined;
  for (size_t begin = 0; begin < cells.count; begin += kSlots * kLanes) {
    const size_t end = HWY_MIN(begin + kSlots * kLanes, cells.count);
    [[maybe_unused]] const auto run = [&](auto pass) ROWCAST_INLINE {
      for (size_t first = begin, slot = 0; first < end; first += kLanes) pass(first, slot++);
    };
    (run(passes), ...);
    next = convert_all<kLanes>(begin, end, cells.lookahead, out, next,
                               [&](size_t first, T* to) ROWCAST_INLINE {
                                 return step(first, (first - begin) / kLanes, to);
                               });
  }
  return next - declined;
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
