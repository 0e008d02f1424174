// Finding delimiters, line ends and quotes, 64 bytes at a time.

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

/// Each bit becomes the parity of the bits up to it.
HWY_INLINE uint64_t prefix_parity(uint64_t bits) {
#if HWY_ARCH_X86
  const hn::FixedTag<uint64_t, 2> d;
  return hn::GetLane(hn::CLMulLower(hn::Set(d, bits), hn::Set(d, ~uint64_t{0})));
#else
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
#endif
}

/// Finds the quoted bytes by the parity of the quotes. That is right only while every quote opens a
/// cell, closes one or is doubled, so any other quote is marked as irregular.
class QuoteTracker {
 public:
  struct Masks {
    uint64_t inside = 0;
    uint64_t irregular = 0;
    uint64_t doubled = 0;
  };

  HWY_INLINE Masks step(uint64_t quotes, uint64_t separators) {
    if ((quotes | inside_ | closed_) != 0) return step_among_quotes(quotes, separators);
    may_open_ = separators >> 63;
    return {};
  }

  /// As `step`, without the branch, which would be mispredicted where quotes are common.
  HWY_INLINE Masks step_among_quotes(uint64_t quotes, uint64_t separators) {
    const uint64_t inside = prefix_parity(quotes) ^ inside_;
    const uint64_t opens = quotes & inside;
    const uint64_t closes = quotes & ~inside;
    const uint64_t outer = separators & ~inside;
    const uint64_t may_open = (outer | closes) << 1 | may_open_;
    const uint64_t closed = closes << 1 | closed_;
    inside_ = 0 - (inside >> 63);
    may_open_ = (outer | closes) >> 63;
    closed_ = closes >> 63;
    return {inside, (opens & ~may_open) | (closed & ~(outer | opens)), opens & closed};
  }

  /// Whether the next block must be stepped through even if it has no quote.
  [[nodiscard]] bool is_engaged() const { return (inside_ | closed_) != 0; }
  /// Call this after skipping blocks.
  void resume(bool after_separator) {
    may_open_ = (uint64_t{after_separator} & ~inside_) | closed_;
  }

  [[nodiscard]] bool inside() const { return inside_ != 0; }

 private:
  // What the last byte of the previous block leaves behind.
  uint64_t inside_ = 0;
  uint64_t may_open_ = 1;
  uint64_t closed_ = 0;
};

/// Keeps the first, third and so on of each run of set bits. In a run of backslashes, those are the
/// ones that are not themselves escaped.
HWY_INLINE uint64_t every_other(uint64_t bits) {
  constexpr uint64_t kEven = 0x5555555555555555;
  const uint64_t starts = bits & ~(bits << 1);
  // Adding a run's first bit clears all of it.
  const uint64_t even_runs = bits & ~(bits + (starts & kEven));
  return (even_runs & kEven) | (bits & ~even_runs & ~kEven);
}

class EscapeTracker {
 public:
  /// Returns the bytes that follow an escape.
  HWY_INLINE uint64_t step(uint64_t candidates) {
    escapes = every_other(candidates & ~carried_);
    return escapes << 1 | std::exchange(carried_, escapes >> 63);
  }

  uint64_t escapes = 0;

 private:
  uint64_t carried_ = 0;
};

HWY_INLINE uint64_t match_line_ends(const char* text) {
  return match64(text, splat('\n')) | match64(text, splat('\r'));
}

HWY_INLINE bool has_byte(const char* text, Bytes byte) {
  ByteMask found = hn::Eq(hn::LoadU(d8, as_bytes(text)), byte);
  for (size_t at = kVectorBytes; at < 64; at += kVectorBytes)
    found = hn::Or(found, hn::Eq(hn::LoadU(d8, as_bytes(text + at)), byte));
  return !hn::AllFalse(d8, found);
}

inline DelimiterScan find_delimiters(const char* text, uint32_t begin, uint32_t end,
                                     const Syntax& syntax, bool refuse_line_ends, size_t expected,
                                     uint32_t* found, uint64_t* doubled) {
  const Bytes delimiter = splat(syntax.delimiter);
  const Bytes quote = splat(syntax.quote);
  const uint64_t quoting = syntax.quoting ? ~uint64_t{0} : 0;
  QuoteTracker tracker;
  uint64_t any_quotes = 0;
  uint64_t any_doubled = 0;
  uint64_t irregular = 0;
  uint32_t* out = found;
  uint32_t at = begin;
  size_t plain_blocks = 0;
  const auto find_all = [&]<int kUsual>() ROWCAST_INLINE {
    for (; at + 64 <= end; at += 64) {
      if (quoting != 0 && has_byte(text + at, quote)) break;
      if (refuse_line_ends && match_line_ends(text + at) != 0) break;
      out = append_positions<kUsual>(match64(text + at, delimiter), at, out);
    }
    plain_blocks = (at - begin) / 64;
    if (at != begin) tracker.resume(text[at - 1] == syntax.delimiter);
    for (uint64_t* marks = doubled + plain_blocks; at < end; at += 64) {
      uint64_t valid = ~uint64_t{0};
      if (HWY_UNLIKELY(end - at < 64)) valid = low_bits(end - at);
      const uint64_t delimiters = match64(text + at, delimiter) & valid;
      const uint64_t quotes = match64(text + at, quote) & valid & quoting;
      const QuoteTracker::Masks block = tracker.step_among_quotes(quotes, delimiters);
      any_quotes |= quotes;
      any_doubled |= * marks++ = block.doubled;
      irregular |= block.irregular;
      if (refuse_line_ends) irregular |= match_line_ends(text + at) & valid & ~block.inside;
      out = append_positions<kUsual == 3 ? 4 : kUsual>(delimiters & ~block.inside, at, out);
    }
  };
  const size_t in_ten_blocks = expected * 640 / (end - begin);
  if (in_ten_blocks <= 27) {
    find_all.template operator()<3>();
  } else if (in_ten_blocks <= 45) {
    find_all.template operator()<6>();
  } else if (in_ten_blocks <= 77) {
    find_all.template operator()<9>();
  } else {
    find_all.template operator()<64>();
  }
  if (any_doubled != 0) std::fill_n(doubled, plain_blocks, 0);
  return {static_cast<size_t>(out - found), any_quotes != 0, any_doubled != 0,
          irregular != 0 || tracker.inside()};
}

inline bool find_some_delimiters(const char* text, std::span<const uint32_t> row_ends,
                                 uint32_t width, const Syntax& syntax,
                                 std::span<const uint32_t> wanted, uint32_t* found) {
  const Bytes delimiter = splat(syntax.delimiter);
  const Bytes quote = splat(syntax.quote);
  uint32_t at = 1;
  for (const uint32_t last : row_ends) {
    const uint32_t* next = wanted.data();
    uint32_t count = 0;
    bool has_quote = false;
    for (; at < last; at += 64) {
      // A quote just after the row's end only sends the tile to the slower kernel.
      has_quote |= has_byte(text + at, quote);
      uint64_t bits = match64(text + at, delimiter) & low_bits(last - at);
      const uint32_t after = count + std::popcount(bits);
      for (; next != std::to_address(wanted.end()) && *next < after; ++next) {
        for (; count < *next; ++count) bits &= bits - 1;
        found[count] = at + std::countr_zero(bits);
      }
      count = after;
    }
    if (count + 1 != width || (has_quote && syntax.quoting)) return false;
    found[count] = last;
    found += width;
    at = last + 1;
  }
  return true;
}

inline size_t find_byte(const char* text, uint32_t begin, uint32_t end, char byte, uint32_t* found,
                        uint32_t* again) {
  uint32_t* out = found;
  // Take two blocks per iteration, since the loop's exit is mispredicted once for each list.
  for (uint32_t first = begin; first < end; first += 128) {
    for (const uint32_t at : {first, first + 64})
      out = append_positions(match64(text + at, splat(byte)) & low_bits(end - HWY_MIN(at, end)), at,
                             out);
  }
  const size_t count = out - found;
  for (size_t i = 0; i < count; i += hn::Lanes(d32))
    hn::StoreU(hn::LoadU(d32, found + i), d32, again + i);
  return count;
}

/// Lists the 64-byte blocks in [begin, end) that have a line end, a quote or an escape, or directly
/// follow one, and perhaps a few others. Most blocks have none, and branching on that would be
/// mispredicted at every line. With `sparse`, it does branch, to skip four blocks at a time.
template <bool kEscapes>
HWY_INLINE size_t list_busy_blocks(const char* text, uint32_t begin, uint32_t end, Bytes quote,
                                   Bytes escape, bool sparse, uint32_t* blocks) {
  size_t count = 0;
  uint64_t carried = 1;
  alignas(16) static constexpr uint8_t kLineEnds[16] = {1, 0, 0, 0,    0, 0, 0,
                                                        0, 0, 0, '\n', 0, 0, '\r'};
  const Bytes line_ends = hn::LoadDup128(d8, kLineEnds);
  const auto marks_in = [&](uint32_t at, size_t size) ROWCAST_INLINE {
    Bytes nearest = splat(0xFF);
#pragma GCC unroll 16
    for (size_t i = 0; i < size; i += kVectorBytes) {
      const Bytes bytes = hn::LoadU(d8, as_bytes(text + at + i));
      // A byte is a line end if it is what the table has for its low bits.
      const Bytes line_end =
          hn::TableLookupBytesOr0(line_ends, HWY_ARCH_X86 ? bytes : hn::And(bytes, splat(0x0F)));
      nearest = hn::Min(nearest, hn::Min(hn::Xor(bytes, line_end), hn::Xor(bytes, quote)));
      if constexpr (kEscapes) nearest = hn::Min(nearest, hn::Xor(bytes, escape));
    }
    return mask_bits(d8, hn::Eq(nearest, hn::Zero(d8)));
  };
  for (uint32_t at = begin; at < end;) {
    while (sparse && at + 256 <= end && (carried | marks_in(at, 256)) == 0) at += 256;
    for (const uint32_t stop = sparse ? HWY_MIN(at + 256, end) : end; at < stop; at += 64) {
      const uint64_t bits = marks_in(at, 64);
      blocks[count] = at;
      count += (bits | carried) != 0 ? 1 : 0;
      carried = bits >> (kVectorBytes - 1);
    }
  }
  return count;
}

template <bool kEscapes>
LineScan find_line_ends_with(const char* text, uint32_t size, const Syntax& syntax, uint32_t* found,
                             size_t room) {
  constexpr uint32_t kLongestStretch = 8192;
  // Beside a delimiter of several bytes, a quote is left to the plain path.
  const char separator = syntax.separator.empty() ? syntax.delimiter : '\n';
  const Bytes delimiter = splat(separator);
  const Bytes escape = splat(syntax.escape.value_or(0));
  EscapeTracker escapes;
  uint32_t after_escaped = UINT32_MAX;  // A block that follows an escaped byte.
  const bool quoting = syntax.quoting;
  const Bytes quote = splat(quoting ? syntax.quote : '\n');
  QuoteTracker tracker;
  size_t count = 0;
  uint32_t blocks[kLongestStretch / 64];
  // Returns false where it must stop.
  const auto list_ends = [&](uint32_t at, uint64_t ends,
                             const QuoteTracker::Masks& block) ROWCAST_INLINE {
    if (HWY_UNLIKELY(block.irregular != 0)) ends &= low_bits(std::countr_zero(block.irregular));
    do {
      // List two per iteration, so that a block with an extra line end is not mispredicted.
      for (int i = 0; i < 2; ++i, ends &= ends - 1) {
        const uint32_t place = lowest_bit(ends) % 64;
        found[count] = (at + place) | static_cast<uint32_t>(block.inside >> place) << 31;
        count += ends != 0 ? 1 : 0;
      }
    } while (ends != 0);
    return block.irregular == 0 && count < room;
  };
  const auto resume_at = [&](uint32_t at) ROWCAST_INLINE {
    const char last = at == 0 ? '\n' : text[at - 1];
    tracker.resume((int{last == separator} | int{last == '\n'} | int{last == '\r'}) != 0 &&
                   !(kEscapes && at == after_escaped));
  };
  bool sparse = false;
  size_t quoted_blocks = 0;
  // Stretches start short, since an irregular quote ends the scan and wastes the rest of a stretch.
  for (uint32_t begin = 0, stretch = 256; begin < size;
       begin += stretch, stretch = HWY_MIN(2 * stretch, kLongestStretch)) {
    // Where quotes were common in the last stretch, it is quicker to follow them in every block.
    if (std::exchange(quoted_blocks, 0) * 1024 > stretch && !kEscapes && begin + stretch <= size) {
      resume_at(begin);
      for (uint32_t at = begin; at < begin + stretch; at += 64) {
        const uint64_t ends = match_line_ends(text + at);
        const uint64_t quotes = match64(text + at, quote);
        quoted_blocks += quotes != 0 ? 1 : 0;
        const uint64_t separators = match64(text + at, delimiter) | ends;
        if (HWY_UNLIKELY(!list_ends(at, ends, tracker.step_among_quotes(quotes, separators))))
          return {count, false};
      }
      continue;
    }
    const size_t busy = list_busy_blocks<kEscapes>(text, begin, HWY_MIN(begin + stretch, size),
                                                   quote, escape, sparse, blocks);
    sparse = busy * 2048 <= stretch;
    for (size_t i = 0; i < busy; ++i) {
      const uint32_t at = blocks[i];
      uint64_t valid = ~uint64_t{0};
      if (HWY_UNLIKELY(size - at < 64)) valid = low_bits(size - at);
      const uint64_t ends = match_line_ends(text + at) & valid;
      const uint64_t escaped = kEscapes ? escapes.step(match64(text + at, escape)) : 0;
      const uint64_t quotes = quoting ? match64(text + at, quote) & valid & ~escaped : 0;
      QuoteTracker::Masks block;
      if (quotes != 0 || tracker.is_engaged()) {
        quoted_blocks += quotes != 0 ? 1 : 0;
        resume_at(at);
        block =
            tracker.step_among_quotes(quotes, (match64(text + at, delimiter) | ends) & ~escaped);
        block.irregular &= valid;
      }
      if (escaped >> 63 != 0) after_escaped = at + 64;
      block.inside |= escaped;
      if (HWY_UNLIKELY(!list_ends(at, ends, block))) return {count, false};
    }
  }
  return {count, true};
}

inline LineScan find_line_ends(const char* text, uint32_t size, const Syntax& syntax,
                               uint32_t* found, size_t room) {
  return syntax.escape ? find_line_ends_with<true>(text, size, syntax, found, room)
                       : find_line_ends_with<false>(text, size, syntax, found, room);
}

inline void drop_bytes(char* text, uint32_t begin, uint32_t end, const uint64_t* marks,
                       uint32_t* offsets, size_t offset_count) {
  constexpr uint32_t kStretch = 128;
  const hn::FixedTag<uint8_t, 8> d;
  const uint32_t* const last_offset = offsets + offset_count;
  char* out = text + begin;
  for (uint32_t first = begin; first < end; first += 64 * kStretch, marks += kStretch) {
    const uint32_t stop = HWY_MIN(first + 64 * kStretch, end);
    uint32_t dropped[kStretch];
    for (uint32_t at = first, block = 0; at < stop; at += 64, ++block) {
      const size_t count = HWY_MIN(stop - at, uint32_t{64});
      dropped[block] = static_cast<uint32_t>(text + at - out);
      uint64_t keep = ~marks[block] & low_bits(count);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
      (void)d;
      const Bytes kept = compress_bytes(hn::LoadU(d8, as_bytes(text + at)), keep);
      if (HWY_LIKELY(count == 64)) {
        hn::StoreU(kept, d8, reinterpret_cast<uint8_t*>(out));
      } else {
        hn::BlendedStore(kept, hn::FirstN(d8, count), d8, reinterpret_cast<uint8_t*>(out));
      }
      out += std::popcount(keep);
#else
      size_t i = 0;
      for (; i + 8 <= count; i += 8, keep >>= 8) {
        const auto byte = static_cast<uint8_t>(keep);
        const auto kept = hn::TableLookupBytes(hn::LoadU(d, as_bytes(text + at + i)),
                                               hn::LoadU(d, kSetBitPlaces[byte].data()));
        hn::StoreU(kept, d, reinterpret_cast<uint8_t*>(out));
        out += std::popcount(byte);
      }
      for (; i < count; ++i, keep >>= 1) {
        *out = text[at + i];
        out += keep & 1;
      }
#endif
    }
    for (; offsets != last_offset && *offsets < stop; ++offsets) {
      const uint32_t at = *offsets - first;
      *offsets -= dropped[at / 64] + std::popcount(marks[at / 64] & low_bits(at % 64));
    }
  }
}

inline void mark_empty(const Cells& cells, uint64_t* bits) {
  for (size_t first = 0; first < cells.count; first += 64) {
    uint64_t word = 0;
    for (size_t i = 0; i < 64; i += hn::MaxLanes(d32)) {
      const V32 start = hn::Add(hn::LoadU(d32, cells.before + first + i), hn::Set(d32, 1));
      word |= mask_bits(d32, hn::Eq(start, hn::LoadU(d32, cells.end + first + i))) << i;
    }
    *bits++ = word;
  }
}

inline void copy_offsets(const uint32_t* from, size_t rows, size_t width, size_t count,
                         uint32_t* to, size_t stride) {
  constexpr size_t kLanes = hn::MaxLanes(d32);
  // A lone run may spill into the next row, which is written after it.
  const bool may_spill = count == stride;
  const size_t vectored = may_spill ? count : count / kLanes * kLanes;
  for (size_t row = 0; row < rows; ++row, from += width, to += stride) {
    size_t i = 0;
    for (; i < vectored; i += kLanes) hn::StoreU(hn::LoadU(d32, from + i), d32, to + i);
    for (; i < count; ++i) to[i] = from[i];
  }
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
