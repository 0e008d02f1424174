// Checking and decoding UTF-8.

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

HWY_INLINE ByteMask at_least(Bytes bytes, int least) {
  return hn::Eq(hn::Max(bytes, splat(least)), bytes);
}

inline bool is_utf8(const char* text, size_t size) {
  Bytes any = hn::Zero(d8);
  for (size_t at = 0; at < size; at += kVectorBytes)
    any = hn::Or(any, hn::LoadU(d8, as_bytes(text + at)));
  if (hn::AllFalse(d8, at_least(any, 0x80))) return true;
  // One byte past the end, so that a character cut short meets a zero.
  for (size_t at = 0; at <= size; at += kVectorBytes) {
    const uint8_t* here = as_bytes(text + at);
    const Bytes byte = hn::LoadU(d8, here);
    const Bytes back1 = hn::LoadU(d8, here - 1);
    const ByteMask expected = hn::Or(
        at_least(back1, 0xC0),
        hn::Or(at_least(hn::LoadU(d8, here - 2), 0xE0), at_least(hn::LoadU(d8, here - 3), 0xF0)));
    ByteMask bad = hn::Xor(expected, hn::Eq(hn::And(byte, splat(0xC0)), splat(0x80)));
    bad = hn::Or(bad, hn::Or(at_least(byte, 0xF5), hn::Eq(hn::Or(byte, splat(1)), splat(0xC1))));
    // Four lead bytes allow only part of the range after them.
    const Bytes after_e = hn::IfThenElse(at_least(byte, 0xA0), splat(0xED), splat(0xE0));
    const Bytes after_f = hn::IfThenElse(at_least(byte, 0x90), splat(0xF4), splat(0xF0));
    bad = hn::Or(bad, hn::Or(hn::Eq(back1, after_e), hn::Eq(back1, after_f)));
    if (!hn::AllFalse(d8, bad)) return false;
  }
  return true;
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

/// Decodes a character at every byte, and keeps those at the bytes that start one.
HWY_INLINE size_t decode_units(const uint8_t* text, uint16_t* out) {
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
  // Where the rest is quick, this branch would cost more in mispredictions than it saves.
  if (HWY_TARGET != HWY_AVX3_DL && hn::AllTrue(d_units, ascii)) {
    hn::StoreU(lead, d_units, out);
    return hn::Lanes(d_units);
  }
  const auto two = hn::Or(hn::ShiftLeft<6>(hn::And(lead, hn::Set(d_units, 0x1F))), payload(1));
  const auto three = hn::Or(hn::ShiftLeft<6>(two), payload(2));
  const auto units = hn::IfThenElse(ascii, lead, hn::IfThenElse(lead_below(0xE0), two, three));
  const auto starts = hn::Or(ascii, hn::Not(lead_below(0xC0)));
  hn::StoreU(hn::Compress(units, starts), d_units, out);
  return hn::CountTrue(d_units, starts);
}

inline void to_utf16(const char* text, uint16_t* out, size_t characters) {
  constexpr size_t kLanes = hn::MaxLanes(d_units);
  size_t done = 0;
  for (; done + kLanes <= characters; text += kLanes)
    done += decode_units(as_bytes(text), out + done);
  // The last few go aside, since a store is a whole vector.
  uint16_t last[2 * kLanes];
  for (size_t count = 0; done + count < characters; text += kLanes)
    count += decode_units(as_bytes(text), last + count);
  std::memcpy(out + done, last, (characters - done) * sizeof *out);
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
