#include "infer/profile.h"

#include <cstring>
#include <map>

#include "base/float_mode.h"
#include "base/text.h"
#include "decode/scalar/numbers.h"
#include "detect/layout.h"
#include "infer/distinct_count.h"
#include "infer/moments.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

constexpr size_t kSampleSize = 2048;

template <class T>
double measure(T element) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return static_cast<double>(element.size());
  } else {
    return static_cast<double>(element);
  }
}

Value value_of(Moments::Exact number, DType dtype) {
  if (is_float(dtype)) return number.rounded;
  const __int128_t whole = static_cast<__int128_t>(number.rounded) + number.rest;
  return is_signed_integer(dtype) ? Value(static_cast<int64_t>(whole))
                                  : Value(static_cast<uint64_t>(whole));
}

// Makes null the first `count` of the values that have the bits of `fill`.
ColumnData with_fills_null(ColumnData column, uint64_t fill, uint64_t count) {
  while (!column.children.empty()) column = ColumnData(column.children.back());
  std::vector<uint64_t> nulls(column.length / 64 + 1);
  with_elements(column, [&]<class Elements>(Elements elements) {
    for (size_t at = 0; at < elements.size() && count != 0; ++at) {
      const ElementOf<Elements> element = elements[at];
      uint64_t bits = fill;
      std::memcpy(&bits, &element, std::min(sizeof element, sizeof bits));
      const uint64_t is_fill = bits == fill ? 1 : 0;
      nulls[at / 64] |= is_fill << at % 64;
      count -= is_fill;
    }
  });
  column.validity = validity_of(std::move(nulls), column.length);
  return column;
}

// Keeps one value from each stretch of `stride`, and doubles the stride when it is full.
class Sampler {
 public:
  template <class Elements, class T = ElementOf<Elements>>
  void add(Elements elements, std::vector<double>& sample) {
    for (; next_ < seen_ + elements.size(); next_ = std::max(next_ + 1, pick(sample.size()))) {
      sample.push_back(measure(elements[next_ - seen_]));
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
      // A value seen once in a partial sample says nothing about its share.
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
  // Picks a scrambled position in the stretch, so that the stride cannot align with the columns.
  [[nodiscard]] uint64_t pick(size_t stretch) const {
    return stretch * stride_ + scramble(stretch + stride_) % stride_;
  }

  uint64_t stride_ = 1;
  uint64_t seen_ = 0;
  uint64_t next_ = 0;
  std::vector<std::pair<uint64_t, std::string>> texts_;  ///< Fingerprint and clipped text.
};

struct Summary {
  // `defaults` of the column's values are `fill` because their cells were missing.
  void add(const ColumnData& column, const Field& field, std::optional<uint64_t> fill,
           uint64_t defaults) {
    all = moments_of(column)[0];
    const bool has_keys = pairs_of(field) != nullptr;
    if (is_string(field.dtype) && !has_keys) {
      distinct.add(column.leaves().texts());
    } else if (field.kind == Field::Kind::vocab && !has_keys) {
      count_unknown(column.leaves().as<int64_t>(), field.oov_buckets);
    } else if (field.kind != Field::Kind::hash || has_keys) {
      given = fill && defaults != 0 ? moments_of(with_fills_null(column, *fill, defaults))[0] : all;
    }
  }

  // Negative ids are padding, and are not counted.
  void count_unknown(std::span<const int64_t> ids, int64_t oov_buckets) {
    for (const int64_t id : ids) {
      words += id >= 0 ? 1 : 0;
      unknown += id >= 0 && id < oov_buckets ? 1 : 0;
    }
  }

  void merge(const Summary& other) {
    all.merge(other.all);
    given.merge(other.given);
    distinct.merge(other.distinct);
    words += other.words;
    unknown += other.unknown;
  }

  Moments all;
  // Leaves out the defaults.
  Moments given;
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
    for (size_t i = 0; i < summaries_.size(); ++i)
      summaries_[i].add(batch.columns[i], all_.fields[i], fills_[i], missing_[i]);
  }

  void conclude() override {
    all_.profile.rows += batch_.rows;
    for (size_t i = 0; i < summaries_.size(); ++i) {
      FieldProfile& field = all_.profile.fields[i];
      const bool has_one =
          std::holds_alternative<Column>(all_.fields[i].columns) || is_tokenized(all_.fields[i]);
      field.cells += batch_.rows * (has_one ? 1 : (*batch_.outputs)[i].dims[0]);
      field.missing += missing_[i];
      all_.summaries[i].merge(summaries_[i]);
      with_elements(batch_.columns[i],
                    [&](auto elements) { all_.samplers[i].add(elements, field.sample); });
    }
  }

 private:
  Totals& all_;
  ColumnBatch batch_;
  std::vector<uint64_t> missing_;
  std::vector<std::optional<uint64_t>> fills_;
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
  profile.outputs = file_set.outputs();
  for (size_t i = 0; i < summaries.size(); ++i) {
    const auto& [values, given, distinct, words, unknown] = summaries[i];
    FieldProfile& field = profile.fields[i];
    if (const DType dtype = (*profile.outputs)[i].dtype; values.has_range())
      std::tie(field.least, field.greatest) =
          std::pair(value_of(values.least, dtype), value_of(values.greatest, dtype));
    if (given.count != 0)
      std::tie(field.mean, field.deviation) = std::pair(given.mean(), given.deviation());
    if (words != 0) field.unknown = static_cast<double>(unknown) / static_cast<double>(words);
    if (fields[i].kind == Field::Kind::text) field.distinct = distinct.estimate();
    field.commonest = samplers[i].commonest();
  }
  remarks.notices = file_set.take_notices();

  return std::move(profile);
}

}  // namespace rowcast
