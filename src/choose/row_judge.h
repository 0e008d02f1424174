// Decodes only the values that rows are chosen by, and says what becomes of each record.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "choose/comparison.h"
#include "decode/engine.h"
#include "detect/layout.h"
#include "frame/chunk.h"

namespace rowcast {

/// For each record. What the choice does not ask for is empty.
struct Verdicts {
  std::vector<uint8_t> is_kept;
  /// A value could not be read. Such a record is kept, so that it meets on_error when it is
  /// decoded.
  std::vector<uint8_t> is_unfit;
  std::vector<uint64_t> group;  ///< A fingerprint of the value.
  std::vector<uint8_t> is_in_split;
  std::vector<uint8_t> sampling;  ///< The number from 1 of the first that takes it, or 0.
};

/// Immutable, so any threads may use it, each with an Engine of its own.
class RowJudge {
 public:
  static constexpr size_t kMostSamplings = 255;

  /// Whether the choice depends on any value.
  static bool is_needed(const RowChoice& choice);

  /// Throws std::invalid_argument for a field with several values, or a literal that does not suit.
  RowJudge(const SchemaData& schema, const ReadOptions& options);

  [[nodiscard]] bool filters() const { return !filters_.empty(); }
  [[nodiscard]] bool groups() const { return group_.has_value(); }
  [[nodiscard]] bool splits() const { return split_by_.has_value(); }
  [[nodiscard]] size_t samplings() const { return samplings_.size(); }

  /// For records that the schema reads with this shape. Throws std::invalid_argument for an unknown
  /// name.
  [[nodiscard]] std::shared_ptr<const Plan> plan_for(RecordShape shape) const;
  /// The columns that it reads for names that are not fields.
  [[nodiscard]] const std::vector<std::string>& other_names() const { return other_names_; }

  void judge(Engine& engine, const Plan& plan, std::span<const std::string_view> records,
             const PositionOf& position_of, Verdicts& verdicts) const;
  /// For one stretch of one file. The verdicts count from the chunk's `first`.
  void judge(Engine& engine, const Chunk& chunk, const FileLayout& file, Verdicts& verdicts) const;

  /// Of the choice, and of the fields that it goes by. States store it.
  [[nodiscard]] uint64_t fingerprint() const { return fingerprint_; }
  /// Of all that the verdicts on a file's records depend on, but for its text. Indexes store it.
  [[nodiscard]] uint64_t fingerprint(const FileLayout& file) const;

 private:
  struct Bound {
    size_t field;
    Comparison comparison;
  };

  /// Returns the place in `own_` of the field with that name, or else of `otherwise`.
  size_t take_field(const SchemaData& schema, const char* option, Field otherwise);
  Bound bind(const SchemaData& schema, const char* option, const Condition& condition);

  SchemaData own_;
  std::vector<std::string> other_names_;
  std::vector<std::vector<Bound>> filters_;
  std::vector<Bound> samplings_;
  std::optional<size_t> group_;
  std::optional<size_t> split_by_;
  Split split_;
  uint64_t split_seed_;
  uint64_t fingerprint_ = 0;
};

/// Adds to a fingerprint of some fields where and how the plan finds their cells in the file.
uint64_t fingerprint_of_reading(uint64_t fields, const Plan& plan, const FileLayout& file);

/// The rows, counted from 0, that a judging plan cannot read.
std::vector<size_t> find_unfit(Engine& engine, const Plan& plan,
                               std::span<const std::string_view> records,
                               const PositionOf& position_of);

/// Every name that the choice uses.
std::vector<std::string> names_in(const RowChoice& choice);

[[noreturn]] void throw_nothing_kept(const RowChoice& choice);

}  // namespace rowcast
