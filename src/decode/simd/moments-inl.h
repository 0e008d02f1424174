// Sums and extremes of the columns of a matrix of float32, a vector of columns at a time.

HWY_BEFORE_NAMESPACE();
namespace rowcast::HWY_NAMESPACE {

/// Without `kHasGaps` it declines, and changes nothing, if any value is not finite.
template <bool kHasGaps>
HWY_INLINE bool sum_columns(const float* values, size_t rows, size_t width, Moments* columns) {
  const hn::ScalableTag<float> floats;
  const hn::ScalableTag<int32_t> counts;
  const hn::ScalableTag<double> doubles;
  const hn::Half<decltype(floats)> half;
  constexpr size_t kCount = HWY_LANES(float);
  HWY_ALIGN float narrow[3][kCount];
  HWY_ALIGN double wide[2][kCount];
  HWY_ALIGN int32_t finite[kCount];
  for (size_t i = 0; i < kCount; ++i) narrow[0][i] = static_cast<float>(columns[i].origin);
  const auto origin = hn::Load(floats, narrow[0]);
  const auto low_origin = hn::PromoteTo(doubles, hn::LowerHalf(half, origin));
  const auto high_origin = hn::PromoteTo(doubles, hn::UpperHalf(half, origin));
  const auto infinity = hn::Set(floats, HUGE_VALF);
  auto least = infinity;
  auto greatest = hn::Neg(infinity);
  auto count = hn::Set(counts, kHasGaps ? 0 : static_cast<int32_t>(rows));
  auto low_sum = hn::Zero(doubles);
  auto high_sum = low_sum;
  auto low_squares = low_sum;
  auto high_squares = low_sum;
  for (const float* row = values; rows-- != 0; row += width) {
    // Rows are too far apart for the hardware prefetcher.
    __builtin_prefetch(row + 32);
    const auto given = hn::LoadU(floats, row);
    auto low = hn::PromoteTo(doubles, hn::LoadU(half, row));
    auto high = hn::PromoteTo(doubles, hn::LoadU(half, row + kCount / 2));
    if constexpr (kHasGaps) {
      const auto is_number = hn::Eq(given, given);
      least = hn::Min(least, hn::IfThenElse(is_number, given, infinity));
      greatest = hn::Max(greatest, hn::IfThenElse(is_number, given, hn::Neg(infinity)));
      const auto is_finite = hn::Lt(hn::Abs(given), infinity);
      count = hn::Sub(count, hn::BitCast(counts, hn::VecFromMask(floats, is_finite)));
      const auto value = hn::IfThenElse(is_finite, given, origin);
      low = hn::PromoteTo(doubles, hn::LowerHalf(half, value));
      high = hn::PromoteTo(doubles, hn::UpperHalf(half, value));
    } else {
      least = hn::Min(least, given);
      greatest = hn::Max(greatest, given);
    }
    low = hn::Sub(low, low_origin);
    high = hn::Sub(high, high_origin);
    low_sum = hn::Add(low_sum, low);
    high_sum = hn::Add(high_sum, high);
    low_squares = hn::MulAdd(low, low, low_squares);
    high_squares = hn::MulAdd(high, high, high_squares);
  }
  if (!kHasGaps &&
      !hn::AllTrue(doubles, hn::Lt(hn::Add(low_squares, high_squares), hn::Set(doubles, HUGE_VAL))))
    return false;
  hn::Store(least, floats, narrow[1]);
  hn::Store(greatest, floats, narrow[2]);
  hn::Store(count, counts, finite);
  hn::Store(low_sum, doubles, wide[0]);
  hn::Store(high_sum, doubles, wide[0] + kCount / 2);
  hn::Store(low_squares, doubles, wide[1]);
  hn::Store(high_squares, doubles, wide[1] + kCount / 2);
  for (size_t i = 0; i < kCount; ++i)
    columns[i] = {static_cast<double>(finite[i]),
                  narrow[0][i],
                  wide[0][i],
                  wide[1][i],
                  {narrow[1][i]},
                  {narrow[2][i]}};
  return true;
}

inline void float_moments(const float* values, size_t rows, size_t width, Moments* columns) {
  constexpr size_t kCount = HWY_LANES(float);
  bool has_gaps = false;
  for (size_t next = 0; next < width; next += kCount) {
    // The last vector overlaps the one before it, and recomputes the shared columns.
    const size_t first = HWY_MIN(next, width - kCount);
    has_gaps = has_gaps || !sum_columns<false>(values + first, rows, width, columns + first);
    if (has_gaps) sum_columns<true>(values + first, rows, width, columns + first);
  }
}

}  // namespace rowcast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
