// Checking and decoding UTF-8.

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

HWY_INLINE ByteMask at_least(Bytes bytes, int least) {
  return hn::Eq(hn::Max(bytes, splat(least)), bytes);
}

/// By the method of Keiser and Lemire, "Validating UTF-8 in less than one instruction per byte".
inline bool is_utf8(const char* text, size_t size) {
  size_t at = 0;
  while (at < size && hn::AllFalse(d8, at_least(hn::LoadU(d8, as_bytes(text + at)), 0x80)))
    at += kVectorBytes;
  // A lead byte's high nibble, its low nibble and the next byte's high nibble each allow some of
  // these faults, and one that all three allow has happened.
  enum : uint8_t {
    kShort = 1,        // A lead byte that no continuation follows.
    kStray = 2,        // A continuation after ASCII.
    kC0 = 4,           // C0 and C1 start only overlong forms.
    kE0 = 8,           // E0 before 80..9F is overlong.
    kED = 16,          // ED before A0..BF is a surrogate.
    kBefore80 = 32,    // F0 before 80..8F is overlong, and F5 on is too large.
    kBefore90 = 64,    // F4 on, before 90..BF, is too large.
    kContinues = 128,  // A continuation after another: right only as a third or fourth byte.
    kAny = kShort | kStray | kContinues,
    kLarge = kAny | kBefore80 | kBefore90,
    kTail = kStray | kContinues | kC0,
  };
  alignas(16) static constexpr uint8_t kLeadHigh[16] = {kStray,
                                                        kStray,
                                                        kStray,
                                                        kStray,
                                                        kStray,
                                                        kStray,
                                                        kStray,
                                                        kStray,
                                                        kContinues,
                                                        kContinues,
                                                        kContinues,
                                                        kContinues,
                                                        kShort | kC0,
                                                        kShort,
                                                        kShort | kE0 | kED,
                                                        kShort | kBefore80 | kBefore90};
  alignas(16) static constexpr uint8_t kLeadLow[16] = {kAny | kC0 | kE0 | kBefore80,
                                                       kAny | kC0,
                                                       kAny,
                                                       kAny,
                                                       kAny | kBefore90,
                                                       kLarge,
                                                       kLarge,
                                                       kLarge,
                                                       kLarge,
                                                       kLarge,
                                                       kLarge,
                                                       kLarge,
                                                       kLarge,
                                                       kLarge | kED,
                                                       kLarge,
                                                       kLarge};
  alignas(16) static constexpr uint8_t kNextHigh[16] = {kShort,
                                                        kShort,
                                                        kShort,
                                                        kShort,
                                                        kShort,
                                                        kShort,
                                                        kShort,
                                                        kShort,
                                                        kTail | kE0 | kBefore80,
                                                        kTail | kE0 | kBefore90,
                                                        kTail | kED | kBefore90,
                                                        kTail | kED | kBefore90,
                                                        kShort,
                                                        kShort,
                                                        kShort,
                                                        kShort};
  const auto look_up = [](const uint8_t* table, Bytes nibbles) ROWCAST_INLINE {
    return hn::TableLookupBytes(hn::LoadDup128(d8, table), nibbles);
  };
  Bytes faults = hn::Zero(d8);
  // One byte past the end, so that a character cut short meets a zero.
  for (; at <= size; at += kVectorBytes) {
    const uint8_t* here = as_bytes(text + at);
    const Bytes lead = hn::LoadU(d8, here - 1);
    const Bytes pair = hn::And(hn::And(look_up(kLeadHigh, hn::ShiftRight<4>(lead)),
                                       look_up(kLeadLow, hn::And(lead, splat(15)))),
                               look_up(kNextHigh, hn::ShiftRight<4>(hn::LoadU(d8, here))));
    // The top bit is set two bytes after E0 or more, and three after F0 or more.
    const Bytes later = hn::Or(hn::SaturatedSub(hn::LoadU(d8, here - 2), splat(0xE0 - 0x80)),
                               hn::SaturatedSub(hn::LoadU(d8, here - 3), splat(0xF0 - 0x80)));
    faults = hn::Or(faults, hn::Xor(pair, hn::And(later, splat(kContinues))));
  }
  return hn::AllTrue(d8, hn::Eq(faults, hn::Zero(d8)));
}

inline TextShape measure(const char* text, size_t size) {
  Bytes highest = hn::Zero(d8);
  size_t continuations = 0;
  for (size_t at = 0; at < size; at += kVectorBytes) {
    const Bytes bytes = hn::IfThenElseZero(hn::FirstN(d8, HWY_MIN(size - at, kVectorBytes)),
                                           hn::LoadU(d8, as_bytes(text + at)));
    highest = hn::Max(highest, bytes);
    continuations += hn::CountTrue(d8, less(bytes, splat(0xC0)));
  }
  uint8_t reached = 0;
  for (const uint8_t step : {0x80, 0xC4, 0xF0})
    reached = hn::AllFalse(d8, at_least(highest, step)) ? reached : step;
  return {size - continuations, reached};
}

#if HWY_TARGET == HWY_AVX3_DL
/// Decodes a character at every byte, and keeps those at the bytes that start one.
inline void to_utf16(const char* text, uint16_t* out, size_t characters) {
  constexpr size_t kLanes = hn::MaxLanes(d16);
  const hn::Rebind<uint8_t, decltype(d16)> narrow;
  for (size_t done = 0; done < characters; text += kLanes) {
    const auto bytes_at = [&](size_t at) ROWCAST_INLINE {
      return hn::PromoteTo(d16, hn::LoadU(narrow, as_bytes(text) + at));
    };
    const auto lead = bytes_at(0);
    const auto lead_below = [&](uint16_t limit)
                                ROWCAST_INLINE { return hn::Lt(lead, hn::Set(d16, limit)); };
    const auto two = hn::Or(hn::ShiftLeft<6>(hn::And(lead, hn::Set(d16, 0x1F))),
                            hn::And(bytes_at(1), hn::Set(d16, 0x3F)));
    const auto three = hn::Or(hn::ShiftLeft<6>(two), hn::And(bytes_at(2), hn::Set(d16, 0x3F)));
    const auto ascii = lead_below(0x80);
    const auto units = hn::IfThenElse(ascii, lead, hn::IfThenElse(lead_below(0xE0), two, three));
    const auto starts = hn::Or(ascii, hn::Not(lead_below(0xC0)));
    // The merging form avoids a false dependency, as in compress_bytes.
    hn::BlendedStore(decltype(units){_mm512_mask_compress_epi16(units.raw, starts.raw, units.raw)},
                     hn::FirstN(d16, HWY_MIN(characters - done, kLanes)), d16, out + done);
    done += hn::CountTrue(d16, starts);
  }
}
#else
/// Decodes a character at each byte of a vector, and keeps those at the bytes that start one.
/// Returns how many. It may write a unit for each byte.
HWY_INLINE size_t decode_units(const uint8_t* text, uint16_t* out) {
  const Bytes lead = hn::LoadU(d8, text);
  const Bytes second = hn::LoadU(d8, text + 1);
  const ByteMask has_three = at_least(lead, 0xE0);
  const ByteMask is_wide = less(lead, hn::Zero(d8));
  // The two last bytes of a character give its low twelve bits.
  const Bytes middle = hn::IfThenElse(has_three, second, lead);
  const Bytes last = hn::IfThenElse(has_three, hn::LoadU(d8, text + 2), second);
  const Bytes low =
      hn::IfThenElse(is_wide, hn::Or(hn::ShiftLeft<6>(middle), hn::And(last, splat(0x3F))), lead);
  const Bytes high =
      hn::Or(hn::IfThenElseZero(is_wide, hn::And(hn::ShiftRight<2>(middle), splat(15))),
             hn::IfThenElseZero(has_three, hn::ShiftLeft<4>(lead)));
  alignas(64) uint8_t halves[2][kVectorBytes];
  hn::Store(hn::InterleaveLower(d8, low, high), d8, halves[0]);
  hn::Store(hn::InterleaveUpper(d8, low, high), d8, halves[1]);
  const uint64_t starts = ~mask_bits(d8, less(lead, splat(0xC0)));
  const hn::FixedTag<uint8_t, 16> d;
  size_t count = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < kVectorBytes / 8; ++i) {
    const auto kept = static_cast<uint8_t>(starts >> 8 * i);
    hn::StoreU(hn::TableLookupBytes(hn::Load(d, &halves[i % 2][i / 2 * 16]),
                                    hn::Load(d, kSetBitPairs[kept].data())),
               d, reinterpret_cast<uint8_t*>(out + count));
    count += std::popcount(kept);
  }
  return count;
}

inline void to_utf16(const char* text, uint16_t* out, size_t characters) {
  const uint8_t* at = as_bytes(text);
  size_t done = 0;
  for (; done + kVectorBytes <= characters; at += kVectorBytes)
    done += decode_units(at, out + done);
  uint16_t last[2 * kVectorBytes];
  for (size_t more = 0; done + more < characters; at += kVectorBytes)
    more += decode_units(at, last + more);
  std::memcpy(out + done, last, (characters - done) * sizeof *out);
}
#endif

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
