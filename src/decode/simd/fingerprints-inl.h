// FarmHash's Fingerprint64 for cells of up to 16 bytes, a cell to a lane and without branching on
// their lengths. The library hashes the longer ones, and the tests compare the two.

#include "base/text_key.h"

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

inline constexpr uint64_t kPrime = 0x9AE16A3B2F90404F;

HWY_INLINE V64 fold_high_bits(V64 value) { return hn::Xor(value, hn::ShiftRight<47>(value)); }

/// A 64-bit multiply. The upper 32 bits of `factor` must equal those of `kLike`.
template <uint64_t kLike = kPrime>
HWY_INLINE V64 multiply(V64 value, V64 factor) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return hn::Mul(value, factor);
#else
  const auto by_lower = [&](V64 part) ROWCAST_INLINE {
    return hn::MulEven(hn::BitCast(d32, part), hn::BitCast(d32, factor));
  };
  return hn::Add(by_lower(value), hn::ShiftLeft<32>(hn::Add(by_lower(hn::ShiftRight<32>(value)),
                                                            times(value, kLike >> 32))));
#endif
}

/// The fingerprint of a cell of 1 to 3 bytes, from its first, middle and last byte.
HWY_INLINE V64 fingerprint_bytes(V64 head, V64 tail, V64 length) {
  constexpr uint64_t kOther = 0xC3A5C85C97CB3127;
  const V64 prime = hn::Set(d64, kPrime);
  const V64 first = hn::And(head, hn::Set(d64, 0xFF));
  const V64 two = hn::IfThenElse(below(length, 2), hn::Or(first, hn::ShiftLeft<8>(first)),
                                 hn::And(head, hn::Set(d64, 0xFFFF)));
  const V64 last = hn::Add(length, hn::ShiftLeft<2>(hn::ShiftRight<56>(tail)));
  return multiply(
      fold_high_bits(hn::Xor(multiply(two, prime), multiply<kOther>(last, hn::Set(d64, kOther)))),
      prime);
}

/// The first and the last eight bytes of each lane's cell. Bytes outside the cell are undefined.
HWY_INLINE WordPair load_heads_and_tails(const char* text, const uint32_t* before,
                                         const uint32_t* end) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  // Cells that are near each other are picked out of two vectors.
  const V64 origin = hn::Set(d64, before[0]);
  const V64 starts = hn::Sub(load_widened(before), origin);
  const V64 ends = hn::Sub(load_widened(end), origin);
  if (hn::AllTrue(d64, hn::Lt(hn::Or(starts, ends), hn::Set(d64, 128)))) {
    const uint8_t* window = as_bytes(text + before[0]);
    const auto pick = [&](V64 places, uint64_t steps) ROWCAST_INLINE {
      alignas(16) static constexpr uint64_t kLow[2] = {0, 0x0808080808080808};
      const V64 spread = hn::TableLookupBytes(places, hn::LoadDup128(d64, kLow));
      const Bytes index = hn::Add(hn::BitCast(d8, spread), hn::BitCast(d8, hn::Set(d64, steps)));
      return V64{_mm512_permutex2var_epi8(hn::LoadU(d8, window).raw, index.raw,
                                          hn::LoadU(d8, window + 64).raw)};
    };
    return {pick(starts, 0x0807060504030201), pick(ends, 0xFFFEFDFCFBFAF9F8)};
  }
#endif
  return {load_word_pairs(text + 1, before).first, load_word_pairs(text - 16, end).second};
}

inline void fingerprints(const Cells& given, uint64_t* out) {
  constexpr size_t kStretch = 512;
  const V64 prime = hn::Set(d64, kPrime);
  Cells cells = given;
  V64 lengths[kSlots], heads[kSlots], tails[kSlots], lefts[kSlots], rights[kSlots];
  const auto factor_of = [&](size_t slot) ROWCAST_INLINE {
    return hn::Add(prime, hn::Add(lengths[slot], lengths[slot]));
  };
  // A cell of 8 bytes or more is hashed from its first and last eight, and one of 4 to 7 bytes from
  // its first and last four.
  const auto load = [&](size_t first, size_t slot) ROWCAST_INLINE {
    const V64 length = lengths[slot] = load_lengths(cells.before + first, cells.end + first);
    // GCC would keep a const pair on the stack.
    WordPair words = load_heads_and_tails(cells.text, cells.before + first, cells.end + first);
    const V64 head = heads[slot] = words.first;
    const V64 tail = tails[slot] = words.second;
    const V64 seeded = hn::Add(head, prime);
    const Mask64 narrow = below(length, 8);
    lefts[slot] =
        hn::IfThenElse(narrow, hn::Add(length, times(head, 8)),
                       hn::Add(multiply(hn::RotateRight<37>(tail), factor_of(slot)), seeded));
    rights[slot] =
        hn::IfThenElse(narrow, hn::ShiftRight<32>(tail),
                       multiply(hn::Add(hn::RotateRight<25>(seeded), tail), factor_of(slot)));
  };
  const auto mix = [&](size_t, size_t slot) ROWCAST_INLINE {
    lefts[slot] = fold_high_bits(multiply(hn::Xor(lefts[slot], rights[slot]), factor_of(slot)));
  };
  const auto store = [&](size_t, size_t slot, uint64_t* to) ROWCAST_INLINE {
    const V64 length = lengths[slot];
    V64 hash = multiply(lefts[slot], factor_of(slot));
    const Mask64 tiny = hn::AndNot(is_zero(length), below(length, 4));
    if (!hn::AllFalse(d64, tiny))
      hash = hn::IfThenElse(tiny, fingerprint_bytes(heads[slot], tails[slot], length), hash);
    hn::StoreU(hn::IfThenElse(is_zero(length), prime, hash), d64, to);
    return mask_bits(d64, below(length, 17));
  };
  const auto all_steps = [&](size_t first, size_t, uint64_t* to) ROWCAST_INLINE {
    load(first, 0);
    mix(first, 0);
    mix(first, 0);
    return store(first, 0, to);
  };
  for (size_t begin = 0; begin < given.count; begin += kStretch) {
    cells = {given.text, given.before + begin, given.end + begin,
             HWY_MIN(kStretch, given.count - begin), given.lookahead};
    uint32_t longer[kStretch];
    constexpr size_t kLanes = hn::MaxLanes(d64);
    // With AVX-512's multiply the chain is short enough for one pass.
    const size_t count =
        kVectorBytes == 64
            ? convert_in_passes<kLanes>(cells, out + begin, longer, all_steps)
            : convert_in_passes<kLanes>(cells, out + begin, longer, store, load, mix, mix);
    for (const uint32_t cell : std::span(longer, count))
      out[begin + cell] = fingerprint(cells[cell]);
  }
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
