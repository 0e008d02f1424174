#include "infer/profile.h"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>

#include "base/float_mode.h"
#include "base/text.h"
#include "decode/scalar/numbers.h"
#include "detect/layout.h"
#include "infer/summaries.h"

namespace rowcast {
namespace {

constexpr size_t kSampleSize = 2048;

struct Float16 {
  uint16_t bits;
};

template <class T>
auto measure(T element) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return uint64_t{element.size()};
  } else if constexpr (std::is_same_v<T, Float16>) {
    const int exponent = element.bits >> 10 & 31;
    const auto fraction = static_cast<float>(element.bits & 1023);
    const float special = fraction == 0 ? HUGE_VALF : NAN;
    const float size =
        exponent == 31 ? special
                       : std::ldexp(exponent == 0 ? 2 * fraction : fraction + 1024, exponent - 25);
    return element.bits >> 15 != 0 ? -size : size;
  } else {
    return element;
  }
}

// Calls `use` with a column's innermost values, as a span of their own type or as Texts.
template <class Use>
void with_elements(const ColumnData& column, Use use) {
  if (!column.children.empty()) return with_elements(column.children.back(), use);
  if (column.text) return use(column.texts());
  const auto call = [&]<class... Types>(std::tuple<Types...>*) {
    size_t index = 0;
    ((index++ == static_cast<size_t>(column.dtype) ? use(column.as<Types>()) : void()), ...);
  };
  using ByDType = std::tuple<Float16, float, double, int8_t, int16_t, int32_t, int64_t, uint8_t,
                             uint16_t, uint32_t, uint64_t, uint8_t>;
  call(static_cast<ByDType*>(nullptr));
}

template <class Elements>
using ElementOf = std::remove_cvref_t<decltype(std::declval<Elements>()[0])>;

using Range = std::optional<std::pair<Value, Value>>;

template <class Elements, class T = ElementOf<Elements>>
Range range_of(Elements elements) {
  using Measure = decltype(measure(T()));
  using Limits = std::numeric_limits<Measure>;
  using Wide = std::conditional_t<!Limits::is_integer, double,
                                  std::conditional_t<Limits::is_signed, int64_t, uint64_t>>;
  // Separate lanes do not wait on each other, and these comparisons pass over NaN.
  constexpr size_t kLanes = sizeof(Measure) == 8 && Limits::is_integer ? 2 : 64 / sizeof(Measure);
  std::array<Measure, kLanes> low;
  std::array<Measure, kLanes> high;
  low.fill(Limits::has_infinity ? Limits::infinity() : Limits::max());
  high.fill(Limits::has_infinity ? -Limits::infinity() : Limits::lowest());
  const auto take = [&](size_t lane, Measure value) {
    low[lane] = value < low[lane] ? value : low[lane];
    high[lane] = value > high[lane] ? value : high[lane];
  };
  size_t at = 0;
  if constexpr (std::is_floating_point_v<T>) {
    // Compilers will not vectorise a comparison of floats that may be NaN.
    using Vector __attribute__((vector_size(16))) = T;
    Vector lows[4];
    Vector highs[4];
    std::memcpy(lows, low.data(), sizeof lows);
    std::memcpy(highs, high.data(), sizeof highs);
    for (; at + kLanes <= elements.size(); at += kLanes) {
      for (size_t i = 0; i < 4; ++i) {
        Vector values;
        std::memcpy(&values, &elements[at + i * kLanes / 4], sizeof values);
        lows[i] = values < lows[i] ? values : lows[i];
        highs[i] = values > highs[i] ? values : highs[i];
      }
    }
    std::memcpy(low.data(), lows, sizeof lows);
    std::memcpy(high.data(), highs, sizeof highs);
  }
  for (; at + kLanes <= elements.size(); at += kLanes) {
    for (size_t lane = 0; lane < kLanes; ++lane) take(lane, measure(elements[at + lane]));
  }
  for (; at < elements.size(); ++at) take(0, measure(elements[at]));
  const Measure least = std::ranges::min(low);
  const Measure greatest = std::ranges::max(high);
  return least <= greatest ? Range({Wide{least}, Wide{greatest}}) : std::nullopt;
}

// Drops `count` of the elements that have the bits of `fill`.
template <class T>
std::vector<T> without(std::span<const T> elements, uint64_t fill, uint64_t count) {
  std::vector<T> kept;
  kept.reserve(elements.size());
  for (const T& element : elements) {
    const bool is_dropped = count != 0 && std::memcmp(&element, &fill, sizeof element) == 0;
    is_dropped ? void(--count) : kept.push_back(element);
  }
  return kept;
}

// Keeps one value from each stretch of `stride`, and doubles the stride when it is full.
class Sampler {
 public:
  template <class Elements, class T = ElementOf<Elements>>
  void add(Elements elements, std::vector<double>& sample) {
    for (; next_ < seen_ + elements.size(); next_ = std::max(next_ + 1, pick(sample.size()))) {
      sample.push_back(static_cast<double>(measure(elements[next_ - seen_])));
      if constexpr (std::is_same_v<T, std::string_view>) {
        const std::string_view text = elements[next_ - seen_];
        texts_.emplace_back(fingerprint(text), clip(text, 100));
      }
      if (sample.size() < kSampleSize) continue;
      halve(sample);
      halve(texts_);
      stride_ *= 2;
    }
    seen_ += elements.size();
  }

  [[nodiscard]] std::vector<std::pair<std::string, double>> commonest() const {
    constexpr size_t kListed = 5;
    std::map<std::pair<uint64_t, std::string>, size_t> counts;
    for (const auto& text : texts_) ++counts[text];
    std::vector<std::pair<std::string, double>> found;
    for (const auto& [text, count] : counts) {
      // One in a sample says nothing.
      if (count > 1 || stride_ == 1)
        found.emplace_back(text.second,
                           static_cast<double>(count) / static_cast<double>(texts_.size()));
    }
    std::ranges::sort(found, {}, [](const auto& each) {
      return std::pair(-each.second, std::string_view(each.first));
    });
    found.resize(std::min(found.size(), kListed));
    return found;
  }

 private:
  template <class T>
  static void halve(std::vector<T>& items) {
    for (size_t i = 0; i < items.size() / 2; ++i) items[i] = items[2 * i + (scramble(i) & 1)];
    items.resize(items.size() / 2);
  }
  static uint64_t scramble(uint64_t number) { return (number + 1) * 0x9E3779B97F4A7C15 >> 20; }
  // Anywhere in its stretch, so that the stride cannot fall into step with the columns.
  [[nodiscard]] uint64_t pick(size_t stretch) const {
    return stretch * stride_ + scramble(stretch + stride_) % stride_;
  }

  uint64_t stride_ = 1;
  uint64_t seen_ = 0;
  uint64_t next_ = 0;
  std::vector<std::pair<uint64_t, std::string>> texts_;  ///< Clipped, so with their fingerprints.
};

struct Summary {
  template <class Elements, class T = ElementOf<Elements>>
  void add(Elements elements, const Field& field) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      distinct.add(elements);
    } else if (field.kind == Field::Kind::vocab && pairs_of(field) == nullptr) {
      if constexpr (std::is_same_v<T, int64_t>) count_unknown(elements, field.oov_buckets);
    } else if (field.kind != Field::Kind::hash || pairs_of(field) != nullptr) {
      moments = Moments::of(elements, [](T element) { return measure(element); });
    }
  }

  // Padding is no word.
  void count_unknown(std::span<const int64_t> ids, int64_t oov_buckets) {
    for (const int64_t id : ids) {
      words += id >= 0 ? 1 : 0;
      unknown += id >= 0 && id < oov_buckets ? 1 : 0;
    }
  }

  void merge(const Summary& other) {
    moments.merge(other.moments);
    distinct.merge(other.distinct);
    words += other.words;
    unknown += other.unknown;
  }

  Moments moments;
  DistinctCount distinct;
  uint64_t words = 0;
  uint64_t unknown = 0;
};

struct Totals {
  const std::vector<Field>& fields;
  Profile profile{.fields = std::vector<FieldProfile>(fields.size())};
  std::vector<Sampler> samplers = std::vector<Sampler>(fields.size());
  std::vector<Summary> summaries = std::vector<Summary>(fields.size());
};

class Profiler : public Inspector {
 public:
  explicit Profiler(Totals& all)
      : all_(all),
        missing_(all.fields.size()),
        fills_(missing_.size()),
        ranges_(missing_.size()),
        summaries_(missing_.size()) {}

  [[nodiscard]] bool wants_cells(const Group& group) const override {
    return group.fill || group.field->list || holds_words(*group.field);
  }

  void look_at_cells(const TileCells& tile) override {
    const auto& [plan, group, cells, first_row, is_bad, may_have_words] = tile;
    const bool with_words = may_have_words && !group.field->list;
    const size_t per_field = group.width / group.fields.size();
    for (size_t row = 0; row < is_bad.size(); ++row) {
      for (size_t field = 0; is_bad[row] == 0 && field < group.fields.size(); ++field) {
        const size_t first = row * group.width + field * per_field;
        uint32_t missing = 0;
        for (size_t i = first; !with_words && i < first + per_field; ++i)
          missing += cells.end[i] - cells.before[i] == 1 ? 1 : 0;
        for (size_t i = first; with_words && i < first + per_field; ++i)
          missing += is_missing_number(cells[i], group, plan.grammar()) ? 1 : 0;
        missing_[group.fields[field]] += missing;
        if (!group.field->list) fills_[group.fields[field]] = group.fill;
      }
    }
  }

  void look_at_batch(const ColumnBatch& batch) override {
    const StandardFloats floats;
    batch_ = batch;
    for (size_t i = 0; i < ranges_.size(); ++i) {
      with_elements(batch.columns[i], [&](auto elements) { ranges_[i] = range_of(elements); });
      with_given(i, [&](auto elements) { summaries_[i].add(elements, all_.fields[i]); });
    }
  }

  void conclude() override {
    all_.profile.rows += batch_.rows;
    for (size_t i = 0; i < ranges_.size(); ++i) {
      FieldProfile& field = all_.profile.fields[i];
      const bool has_one = std::holds_alternative<Column>(all_.fields[i].columns);
      field.cells += batch_.rows * (has_one ? 1 : (*batch_.outputs)[i].dims[0]);
      field.missing += missing_[i];
      all_.summaries[i].merge(summaries_[i]);
      if (const Range& range = ranges_[i]) {
        field.least = std::min(field.least.value_or(range->first), range->first);
        field.greatest = std::max(field.greatest.value_or(range->second), range->second);
      }
      with_elements(batch_.columns[i],
                    [&](auto elements) { all_.samplers[i].add(elements, field.sample); });
    }
  }

 private:
  // A default is no part of the data.
  template <class Use>
  void with_given(size_t field, Use use) const {
    with_elements(batch_.columns[field], [&]<class Elements>(Elements elements) {
      using T = ElementOf<Elements>;
      if constexpr (!std::is_same_v<T, std::string_view>) {
        if (const std::optional<uint64_t> fill = fills_[field]; fill && missing_[field] != 0) {
          const std::vector<T> given = without<T>(elements, *fill, missing_[field]);
          return use(std::span(given));
        }
      }
      use(elements);
    });
  }

  Totals& all_;
  ColumnBatch batch_;
  std::vector<uint64_t> missing_;
  std::vector<std::optional<uint64_t>> fills_;
  std::vector<Range> ranges_;
  std::vector<Summary> summaries_;
};

}  // namespace

Profile profile_files(const Inputs& inputs, const Schema& schema, FileSetOptions options,
                      Remarks& remarks) {
  options.on_error = OnError::skip;
  FileSet file_set(inputs, SchemaData::of(schema), options);
  Totals all{file_set.schema()->fields};
  remarks.errors = inspect_all(file_set, [&] { return std::make_unique<Profiler>(all); });
  auto& [fields, profile, samplers, summaries] = all;
  for (size_t i = 0; i < summaries.size(); ++i) {
    const auto& [moments, distinct, words, unknown] = summaries[i];
    FieldProfile& field = profile.fields[i];
    if (moments.count != 0)
      std::tie(field.mean, field.deviation) =
          std::pair(moments.mean, std::sqrt(moments.squares / moments.count));
    if (words != 0) field.unknown = static_cast<double>(unknown) / static_cast<double>(words);
    if (fields[i].kind == Field::Kind::text) field.distinct = distinct.estimate();
    field.commonest = samplers[i].commonest();
  }
  remarks.notices = file_set.take_notices();
  profile.outputs = file_set.outputs();
  return std::move(profile);
}

}  // namespace rowcast
