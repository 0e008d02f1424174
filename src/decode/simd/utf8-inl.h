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

// Only AVX3_DL compresses 16-bit lanes in one step. The others look eight up in a table.
inline constexpr hn::CappedTag<uint16_t, HWY_TARGET == HWY_AVX3_DL ? 32 : 8> d_units;

/// Decodes a character at every byte, and keeps those at the bytes that start one. Returns how
/// many, and passes them to `store`.
template <class Store>
HWY_INLINE size_t decode_units(const uint8_t* text, Store store) {
  const hn::Rebind<uint8_t, decltype(d_units)> narrow;
  const hn::RebindToSigned<decltype(d_units)> signed_units;
  const auto payload = [&](size_t at) ROWCAST_INLINE {
    return hn::And(hn::PromoteTo(d_units, hn::LoadU(narrow, text + at)), hn::Set(d_units, 0x3F));
  };
  const auto lead = hn::PromoteTo(d_units, hn::LoadU(narrow, text));
  const auto lead_below = [&](int16_t limit) ROWCAST_INLINE {
    return hn::RebindMask(d_units,
                          hn::Lt(hn::BitCast(signed_units, lead), hn::Set(signed_units, limit)));
  };
  const auto ascii = lead_below(0x80);
  const auto two = hn::Or(hn::ShiftLeft<6>(hn::And(lead, hn::Set(d_units, 0x1F))), payload(1));
  const auto three = hn::Or(hn::ShiftLeft<6>(two), payload(2));
  const auto units = hn::IfThenElse(ascii, lead, hn::IfThenElse(lead_below(0xE0), two, three));
  const auto starts = hn::Or(ascii, hn::Not(lead_below(0xC0)));
#if HWY_TARGET == HWY_AVX3_DL
  // Merging, for the reason that compress_bytes does.
  store(decltype(units){_mm512_mask_compress_epi16(units.raw, starts.raw, units.raw)});
#else
  // Highway's own Compress has its table copied to the stack at each call, by GCC.
  uint8_t bits[8];
  hn::StoreMaskBits(d_units, starts, bits);
  const auto places = hn::PromoteTo(d_units, hn::LoadU(narrow, kSetBitPlaces[bits[0]].data()));
  const auto pairs = hn::Add(hn::Mul(places, hn::Set(d_units, 0x0202)), hn::Set(d_units, 0x0100));
  store(hn::TableLookupBytes(units, pairs));
#endif
  return hn::CountTrue(d_units, starts);
}

inline void to_utf16(const char* text, uint16_t* out, size_t characters) {
  constexpr size_t kLanes = hn::MaxLanes(d_units);
  for (size_t done = 0; done < characters; text += kLanes) {
    const size_t room = HWY_MIN(characters - done, kLanes);
    done += decode_units(as_bytes(text), [&](auto units) ROWCAST_INLINE {
      if (HWY_TARGET == HWY_AVX3_DL) {
        hn::BlendedStore(units, hn::FirstN(d_units, room), d_units, out + done);
      } else if (room == kLanes) {
        hn::StoreU(units, d_units, out + done);
      } else {
        uint16_t last[kLanes];
        hn::StoreU(units, d_units, last);
        std::memcpy(out + done, last, room * sizeof *out);
      }
    });
  }
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
