// Runs of one-digit cells, and unsigned integers of up to four digits.

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

/// Stores lanes that hold small values as `T`.
template <class T>
HWY_INLINE void store_small(V32 values, T* out) {
  const auto whole = hn::BitCast(di32, values);
  if constexpr (sizeof(T) == 8) {
    const hn::ScalableTag<T> d;
    const hn::Half<decltype(di32)> half;
    hn::StoreU(hn::PromoteTo(d, hn::LowerHalf(half, whole)), d, out);
    hn::StoreU(hn::PromoteTo(d, hn::UpperHalf(half, whole)), d, out + hn::Lanes(d));
  } else {
    const hn::Rebind<T, decltype(d32)> d;
    if constexpr (std::is_same_v<T, float>) {
      hn::StoreU(hn::ConvertTo(d, whole), d, out);
    } else if constexpr (sizeof(T) == 4) {
      hn::StoreU(whole, d, out);
    } else {
      hn::StoreU(hn::DemoteTo(d, whole), d, out);
    }
  }
}

/// Puts `fill` in place of the values of empty cells, and returns a bit for each.
template <class T>
HWY_INLINE uint64_t fill_empty(I32 length, uint64_t fill, T* values) {
  const hn::ScalableTag<T> own;
  const hn::RebindToSigned<decltype(own)> d;
  const auto fill_lanes = [&](auto lengths, size_t first) ROWCAST_INLINE {
    const auto filled = hn::Set(d, static_cast<hwy::MakeSigned<T>>(fill));
    const auto given = hn::BitCast(d, hn::LoadU(own, values + first));
    hn::StoreU(hn::BitCast(own, hn::IfThenElse(hn::Eq(lengths, hn::Zero(d)), filled, given)), own,
               values + first);
  };
  if constexpr (sizeof(T) == 4) {
    fill_lanes(length, 0);
  } else {
    const hn::Half<decltype(di32)> half;
    fill_lanes(hn::PromoteTo(d, hn::LowerHalf(half, length)), 0);
    fill_lanes(hn::PromoteTo(d, hn::UpperHalf(half, length)), hn::Lanes(d));
  }
  return mask_bits(di32, hn::Eq(length, hn::Zero(di32)));
}

/// Converts units, each a digit or a digit and its delimiter, and returns how many. It stops at the
/// first unit whose XOR with `zero` is above `most`.
template <class Unit, class T>
size_t digit_units(const char* text, size_t count, Unit zero, int32_t most, T* out,
                   uintptr_t upcoming) {
  constexpr size_t kLanes = hn::MaxLanes(d32);
  const hn::Rebind<Unit, decltype(d32)> units;
  const hn::Repartition<uint8_t, decltype(units)> bytes;
  if (count < kLanes) {
    for (size_t i = 0; i < count; ++i) {
      Unit unit = 0;
      std::memcpy(&unit, text + i * sizeof unit, sizeof unit);
      if ((unit ^ zero) > most) return i;
      out[i] = static_cast<T>(unit ^ zero);
    }
    return count;
  }
  // Stores after the first are aligned, since one that spans two cache lines costs as much as two.
  const size_t misaligned = reinterpret_cast<uintptr_t>(out) / sizeof(T) % kLanes;
  for (size_t next = 0; next < count; next += next == 0 ? kLanes - misaligned : kLanes) {
    // The last vector steps back over cells already done, so as not to read past the text.
    const size_t at = HWY_MIN(next, count - kLanes);
    const auto loaded = hn::BitCast(units, hn::LoadU(bytes, as_bytes(text + at * sizeof(Unit))));
    const V32 values = hn::PromoteTo(d32, hn::Xor(loaded, hn::Set(units, zero)));
    prefetch_to_write(reinterpret_cast<uintptr_t>(out + at) + 2048);
    prefetch(upcoming + at * sizeof(Unit));
    store_small(values, out + at);
    const auto bad = hn::Gt(hn::BitCast(di32, values), hn::Set(di32, most));
    if (HWY_UNLIKELY(!hn::AllFalse(di32, bad))) return at + std::countr_zero(mask_bits(di32, bad));
  }
  return count;
}

/// Writes whole cache lines with non-temporal stores, which saves reading them first. The lines at
/// the ends, and one that has a longer cell, are shared with other stores and are written as usual.
inline size_t stream_digits(const char* text, size_t count, uint16_t zero, float* out,
                            uintptr_t upcoming) {
  constexpr size_t kLanes = hn::MaxLanes(d32);
  constexpr size_t kLine = 64 / sizeof(float);
  const hn::Rebind<uint16_t, decltype(d32)> units;
  const hn::Repartition<uint8_t, decltype(units)> bytes;
  const hn::ScalableTag<float> floats;
  const size_t head = HWY_MIN(-reinterpret_cast<uintptr_t>(out) % 64 / sizeof(float), count);
  size_t at = digit_units(text, head, zero, 9, out, upcoming);
  if (at < head) return at;
  for (; at + kLine <= count; at += kLine) {
    hn::Vec<decltype(di32)> values[kLine / kLanes];
    auto largest = hn::Zero(di32);
    for (size_t i = 0; i < kLine / kLanes; ++i) {
      const auto loaded = hn::LoadU(bytes, as_bytes(text + 2 * (at + i * kLanes)));
      values[i] = hn::PromoteTo(di32, hn::Xor(hn::BitCast(units, loaded), hn::Set(units, zero)));
      largest = hn::Max(largest, values[i]);
    }
    if (HWY_UNLIKELY(!hn::AllFalse(di32, hn::Gt(largest, hn::Set(di32, 9))))) break;
    prefetch(upcoming + 2 * at);
    for (size_t i = 0; i < kLine / kLanes; ++i)
      hn::Stream(hn::ConvertTo(floats, values[i]), floats, out + at + i * kLanes);
  }
  return at + digit_units(text + 2 * at, HWY_MIN(count - at, kLine), zero, 9, out + at,
                          upcoming + 2 * at);
}

template <class Unit>
size_t digit_units_as(const char* text, size_t count, Unit zero, DType dtype, void* out,
                      uintptr_t upcoming) {
  const auto convert_to = [&](auto* values) ROWCAST_INLINE {
    return digit_units(text, count, zero, dtype == DType::boolean ? 1 : 9, values, upcoming);
  };
  if (dtype == DType::float32) return convert_to(static_cast<float*>(out));
  if (dtype == DType::float64) return convert_to(static_cast<double*>(out));
  if (dtype == DType::float16) return 0;
  switch (size_of(dtype)) {
    case 1:
      return convert_to(static_cast<uint8_t*>(out));
    case 2:
      return convert_to(static_cast<int16_t*>(out));
    case 4:
      return convert_to(static_cast<int32_t*>(out));
    default:
      return convert_to(static_cast<int64_t*>(out));
  }
}

inline size_t delimited_digits(const char* text, size_t count, char delimiter, DType dtype,
                               void* out, MemoryHints hints) {
  const auto [upcoming, past_cache] = hints;
  const auto zero = static_cast<uint16_t>('0' | static_cast<uint8_t>(delimiter) << 8);
  if (past_cache && dtype == DType::float32)
    return stream_digits(text, count, zero, static_cast<float*>(out), upcoming);
  return digit_units_as(text, count, zero, dtype, out, upcoming);
}

inline size_t packed_digits(const char* text, size_t count, DType dtype, void* out) {
  return digit_units_as(text, count, uint8_t{'0'}, dtype, out, reinterpret_cast<uintptr_t>(text));
}

/// Four neighbouring cells that end within 16 bytes share one load and one shuffle.
template <class T, bool kLossless = false>
size_t short_integers(const Cells& given, const NumberRules& given_rules, void* out,
                      uint32_t* declined) {
  if (!kLossless && given_rules.lossless)
    return short_integers<T, true>(given, given_rules, out, declined);
  constexpr size_t kLanes = hn::MaxLanes(d32);
  const Cells cells = given;
  const NumberRules rules = given_rules;
  // An empty cell gives zero anyway, which is the usual default.
  const bool minds_empty = !rules.has_fill || rules.fill != 0;
  const auto half_step = [&](size_t first, T* to) ROWCAST_INLINE {
    const I32 end = hn::BitCast(di32, hn::LoadU(d32, cells.end + first));
    const I32 before = hn::BitCast(di32, hn::LoadU(d32, cells.before + first));
    const I32 length = hn::Sub(hn::Sub(end, before), hn::Set(di32, 1));
    const I32 ahead = hn::Sub(hn::Broadcast<3>(end), end);
    const Bytes window = load_blocks<4>(d8, cells.text - 16, cells.end + first + 3);
    const Bytes places = hn::Sub(hn::BitCast(d8, hn::Set(d32, 0x0F0E0D0C)), spread32(ahead));
    const auto from_end = hn::BitCast(di8, hn::Set(d32, 0x00010203));
    const ByteMask in_cell =
        hn::RebindMask(d8, hn::Gt(hn::BitCast(di8, spread32(length)), from_end));
    const Bytes digits =
        hn::IfThenElseZero(in_cell, hn::Xor(hn::TableLookupBytes(window, places), splat('0')));
    store_small(four_digits(digits), to);

    // Negative if the cell is too long, starts before the window, or ends after it.
    const I32 faults = hn::Or(hn::Or(hn::Sub(hn::Set(di32, 4), length), ahead),
                              hn::Sub(hn::Set(di32, 16), hn::Add(ahead, length)));
    Bytes odd = hn::SaturatedSub(digits, splat(9));
    if constexpr (kLossless) {
      const ByteMask is_first = hn::Eq(spread32(length), hn::BitCast(d8, hn::Set(d32, 0xFF020304)));
      odd = hn::Or(odd, hn::VecFromMask(d8, hn::And(is_first, hn::Eq(digits, hn::Zero(d8)))));
    }
    const auto proved =
        hn::Eq(hn::Or(hn::BitCast(di32, odd), hn::ShiftRight<31>(faults)), hn::Zero(di32));
    if (HWY_LIKELY(!minds_empty)) return mask_bits(di32, proved);
    if (rules.has_fill) return mask_bits(di32, proved) | fill_empty(length, rules.fill, to);
    return mask_bits(di32, hn::AndNot(hn::Eq(length, hn::Zero(di32)), proved));
  };
  const auto step = [&](size_t first, T* to) ROWCAST_INLINE {
    return half_step(first, to) | half_step(first + kLanes, to + kLanes) << kLanes;
  };
  return convert_all<2 * kLanes>(0, cells.count, cells.lookahead, static_cast<T*>(out), declined,
                                 step) -
         declined;
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
