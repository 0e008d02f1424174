// FarmHash's Fingerprint64 for cells of up to 16 bytes, a cell to a lane and without branching on
// their lengths. The library hashes the longer ones, and the tests compare the two.

#include "base/string_table.h"

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

HWY_INLINE V64 fold_high_bits(V64 value) { return hn::Xor(value, hn::ShiftRight<47>(value)); }

HWY_INLINE V64 fingerprint_lanes(V64 head, V64 tail, V64 length) {
  const V64 prime = hn::Set(d64, 0x9AE16A3B2F90404F);
  const V64 factor = hn::Add(prime, hn::Add(length, length));

  // From 8 bytes up the two inputs come from the first and last eight, from 4 up from four.
  const V64 seeded = hn::Add(head, prime);
  const Mask64 narrow = below(length, 8);
  const V64 head4 = hn::And(head, hn::Set(d64, 0xFFFFFFFF));
  const V64 left = hn::IfThenElse(narrow, hn::Add(length, hn::ShiftLeft<3>(head4)),
                                  hn::Add(hn::Mul(hn::RotateRight<37>(tail), factor), seeded));
  const V64 right = hn::IfThenElse(narrow, hn::ShiftRight<32>(tail),
                                   hn::Mul(hn::Add(hn::RotateRight<25>(seeded), tail), factor));
  const V64 inner = fold_high_bits(hn::Mul(hn::Xor(left, right), factor));
  V64 hash = hn::Mul(fold_high_bits(hn::Mul(hn::Xor(right, inner), factor)), factor);

  // Up to 3 bytes: the first, the middle and the last.
  const Mask64 tiny = hn::AndNot(is_zero(length), below(length, 4));
  if (!hn::AllFalse(d64, tiny)) {
    const V64 first = hn::And(head, hn::Set(d64, 0xFF));
    const V64 two = hn::IfThenElse(below(length, 2), hn::Or(first, hn::ShiftLeft<8>(first)),
                                   hn::And(head, hn::Set(d64, 0xFFFF)));
    const V64 last = hn::Add(length, hn::ShiftLeft<2>(hn::ShiftRight<56>(tail)));
    const V64 mixed = hn::Xor(hn::Mul(two, prime), hn::Mul(last, hn::Set(d64, 0xC3A5C85C97CB3127)));
    hash = hn::IfThenElse(tiny, hn::Mul(fold_high_bits(mixed), prime), hash);
  }
  return hn::IfThenElse(is_zero(length), prime, hash);
}

inline void fingerprints(const Cells& given, uint64_t* out) {
  constexpr size_t kStretch = 256;
  const Cells cells = given;
  const auto step = [&](size_t first, uint64_t* to) ROWCAST_INLINE {
    const V64 length = load_lengths(cells.before + first, cells.end + first);
    const V64 head = load_word_pairs(cells.text + 1, cells.before + first).first;
    const V64 tail = load_word_pairs(cells.text - 16, cells.end + first).second;
    hn::StoreU(fingerprint_lanes(head, tail, length), d64, to);
    return mask_bits(d64, below(length, 17));
  };
  for (size_t begin = 0; begin < cells.count; begin += kStretch) {
    uint32_t longer[kStretch];
    const uint32_t* stop = convert_all<hn::MaxLanes(d64)>(
        begin, HWY_MIN(begin + kStretch, cells.count), cells.lookahead, out, longer, step);
    for (const uint32_t* cell = longer; cell != stop; ++cell)
      out[*cell] = fingerprint(cells[*cell]);
  }
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
