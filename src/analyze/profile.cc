#include "analyze/profile.h"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "detect/layout.h"
#include "scan/scan.h"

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

// Calls `use` with the array's elements as their own type.
template <class Use>
void with_elements(const Array& array, DType dtype, Use use) {
  const auto call = [&]<class... Types>(std::tuple<Types...>*) {
    size_t index = 0;
    ((index++ == static_cast<size_t>(dtype)
          ? use(std::span(static_cast<const Types*>(array.data.get()), array.size))
          : void()),
     ...);
  };
  using ByDType =
      std::tuple<Float16, float, double, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                 uint32_t, uint64_t, uint8_t, std::string_view, std::string_view>;
  call(static_cast<ByDType*>(nullptr));
}

using Range = std::optional<std::pair<Value, Value>>;

template <class T>
Range range_of(std::span<const T> elements) {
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

// Keeps one value from each stretch of `stride`, and doubles the stride when it is full.
class Sampler {
 public:
  template <class T>
  void add(std::span<const T> elements, std::vector<double>& sample) {
    for (; next_ < seen_ + elements.size(); next_ = std::max(next_ + 1, pick(sample.size()))) {
      sample.push_back(static_cast<double>(measure(elements[next_ - seen_])));
      if (sample.size() < kSampleSize) continue;
      for (size_t i = 0; i < kSampleSize / 2; ++i) sample[i] = sample[2 * i + (scramble(i) & 1)];
      sample.resize(kSampleSize / 2);
      stride_ *= 2;
    }
    seen_ += elements.size();
  }

 private:
  static uint64_t scramble(uint64_t number) { return (number + 1) * 0x9E3779B97F4A7C15 >> 20; }
  // Anywhere in its stretch, so that the stride cannot fall into step with the columns.
  [[nodiscard]] uint64_t pick(size_t stretch) const {
    return stretch * stride_ + scramble(stretch + stride_) % stride_;
  }

  uint64_t stride_ = 1;
  uint64_t seen_ = 0;
  uint64_t next_ = 0;
};

struct ProfileJob : BatchChunkJob {
  void use(const Batch& decoded, const Destination& to) override {
    batch = decoded;
    missing = to.missing;
    ranges.resize(batch.arrays.size());
    for (size_t i = 0; i < ranges.size(); ++i) {
      with_elements(batch.arrays[i], (*outputs)[i].dtype,
                    [&](auto elements) { ranges[i] = range_of(elements); });
    }
  }

  Batch batch;
  std::vector<uint64_t> missing;
  std::vector<Range> ranges;
};

}  // namespace

Profile profile_files(const Inputs& inputs, const Schema& schema, FileSetOptions options,
                      Remarks& remarks) {
  options.on_error = OnError::skip;
  FileSet file_set(inputs, SchemaData::of(schema), options);
  Profile profile{.fields = std::vector<FieldProfile>(schema.fields().size())};
  std::vector<Sampler> samplers(profile.fields.size());
  const auto make = [&](const Piece&) {
    auto job = std::make_unique<ProfileJob>();
    job->prepare(file_set);
    job->counts_missing = true;
    return job;
  };
  const auto take = [&](ChunkJob& done) {
    const auto& job = static_cast<ProfileJob&>(done);
    profile.rows += job.batch.rows;
    for (size_t i = 0; i < profile.fields.size(); ++i) {
      FieldProfile& field = profile.fields[i];
      field.cells += job.batch.rows * job.plan->positions[i].size();
      field.missing += job.missing[i];
      if (const Range& range = job.ranges[i]) {
        field.least = std::min(field.least.value_or(range->first), range->first);
        field.greatest = std::max(field.greatest.value_or(range->second), range->second);
      }
      with_elements(job.batch.arrays[i], (*job.outputs)[i].dtype,
                    [&](auto elements) { samplers[i].add(elements, field.sample); });
    }
  };
  scan(file_set, make, take, remarks.errors);
  remarks.notices = file_set.take_notices();
  profile.outputs = file_set.outputs();
  return profile;
}

}  // namespace rowcast
