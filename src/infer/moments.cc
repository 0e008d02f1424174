#include "infer/moments.h"

#include "decode/kernels.h"

namespace rowcast {
namespace {

// The number of floats in the widest vector.
constexpr size_t kNarrowest = 16;

template <class T>
Moments::Exact exactly(T value) {
  const auto rounded = static_cast<double>(value);
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8)
    return {rounded, static_cast<int32_t>(value - static_cast<__int128_t>(rounded))};
  return {rounded};
}

template <class T>
Moments of_one_column(std::span<const T> values, size_t first, size_t width,
                      const ColumnData* nulls) {
  Moments found;
  T least = std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity()
                                                 : std::numeric_limits<T>::max();
  T greatest = std::numeric_limits<T>::has_infinity ? -least : std::numeric_limits<T>::lowest();
  T origin{};
  size_t count = 0;
  for (size_t at = first; at < values.size(); at += width) {
    const T value = values[at];
    if (nulls != nullptr && nulls->is_null(at)) continue;
    least = value < least ? value : least;
    greatest = value > greatest ? value : greatest;
    double distance = 0;
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
      // Choose an origin that a double holds exactly, so that distances are rounded only once.
      if (count == 0)
        origin = static_cast<double>(value) < 0x1p53 && static_cast<double>(value) > -0x1p53
                     ? value
                     : value & ~T{2047};
      const uint64_t apart = static_cast<uint64_t>(value) - static_cast<uint64_t>(origin);
      const auto near = static_cast<int64_t>(apart);
      distance = (near < 0) == (value < origin)
                     ? static_cast<double>(near)
                     : static_cast<double>(value) - static_cast<double>(origin);
    } else {
      if (!std::isfinite(static_cast<double>(value))) continue;
      if (count == 0) origin = value;
      distance = static_cast<double>(value) - static_cast<double>(origin);
    }
    ++count;
    found.sum += distance;
    found.squares += distance * distance;
  }
  std::tie(found.count, found.origin) =
      std::pair(static_cast<double>(count), static_cast<double>(origin));
  if (least <= greatest)
    std::tie(found.least, found.greatest) = std::pair(exactly(least), exactly(greatest));
  return found;
}

template <class T>
std::vector<Moments> of_columns(std::span<const T> values, size_t width, const ColumnData* nulls) {
  std::vector<Moments> found(width);
  for (size_t i = 0; i < width; ++i) found[i] = of_one_column(values, i, width, nulls);
  return found;
}

std::vector<Moments> of_floats(std::span<const float> values, size_t width) {
  const Kernels* const kernels = active_kernels();
  // Treat several narrow rows as one, to fill the vectors.
  const size_t stride = width < kNarrowest ? width * kNarrowest : width;
  const size_t rows = values.size() / stride;
  if (kernels == nullptr || rows < 4) return of_columns(values, width, nullptr);
  std::vector<Moments> found(stride);
  for (size_t i = 0; i < stride; ++i) {
    size_t at = i;
    while (at < values.size() && !std::isfinite(values[at])) at += stride;
    if (at < values.size()) found[i].origin = values[at];
  }
  kernels->float_moments(values.data(), rows, stride, found.data());
  if (stride == width) return found;
  std::vector<Moments> folded = of_columns(values.subspan(rows * stride), width, nullptr);
  for (size_t i = 0; i < stride; ++i) folded[i % width].merge(found[i]);
  return folded;
}

}  // namespace

std::vector<Moments> moments_of(const ColumnData& column, size_t width) {
  if (!column.children.empty()) return moments_of(column.children.back(), width);
  const ColumnData* const nulls = column.validity ? &column : nullptr;
  std::vector<Moments> found;
  with_elements(column, [&]<class Elements>(Elements elements) {
    using T = ElementOf<Elements>;
    if constexpr (std::is_same_v<T, std::string_view>) {
      PooledVector<uint32_t> sizes(elements.size());
      std::ranges::transform(elements.views, sizes.begin(), &TextView::size);
      found = of_columns<uint32_t>(sizes, width, nulls);
    } else if constexpr (sizeof(T) <= 2) {
      PooledVector<float> floats(elements.size());
      std::ranges::transform(elements, floats.begin(), [](T element) {
        return static_cast<float>(
            static_cast<std::conditional_t<std::is_integral_v<T>, T, double>>(element));
      });
      for (size_t at = 0; nulls != nullptr && at < floats.size(); ++at)
        floats[at] = nulls->is_null(at) ? NAN : floats[at];
      found = of_floats(floats, width);
    } else if constexpr (std::is_same_v<T, float>) {
      found = nulls != nullptr ? of_columns(elements, width, nulls) : of_floats(elements, width);
    } else {
      found = of_columns(elements, width, nulls);
    }
  });
  return found;
}

}  // namespace rowcast
