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

/// Each vector has an entry for each record, and is unused if the choice does not need it.
struct Verdicts {
  std::vector<uint8_t> is_kept;
  /// Set if a value could not be read. Such a record is kept, so that on_error applies to it when
  /// its batch is decoded.
  std::vector<uint8_t> is_unreadable;
  std::vector<uint64_t> group;  ///< A fingerprint of the `group` value.
  std::vector<uint8_t> is_in_split;
  std::vector<uint8_t> sampling;  ///< The first sampling that matches, counted from 1, or 0.
};

/// A RowJudge is immutable, so threads may share it. Each needs its own Engine.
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

  /// Compiles the judge's plan for records of this shape. Throws std::invalid_argument for an
  /// unknown name.
  [[nodiscard]] std::shared_ptr<const Plan> plan_for(RecordShape shape) const;
  /// The names in the choice that are read as columns, and not through a field of the schema.
  [[nodiscard]] const std::vector<std::string>& other_names() const { return other_names_; }

  void judge(Engine& engine, const Plan& plan, std::span<const std::string_view> records,
             const PositionOf& position_of, Verdicts& verdicts) const;
  /// Judges a chunk of one file. The verdicts count from the chunk's `first`.
  void judge(Engine& engine, const Chunk& chunk, const FileLayout& file, Verdicts& verdicts) const;

  /// A fingerprint of the choice, and of the fields that it reads. States store it.
  [[nodiscard]] uint64_t fingerprint() const { return fingerprint_; }
  /// A fingerprint of everything that a file's verdicts depend on, except its text. Indexes store
  /// it.
  [[nodiscard]] uint64_t fingerprint(const FileLayout& file) const;

 private:
  struct BoundCondition {
    size_t field;
    Comparison comparison;
  };

  /// Adds the schema's field with `fallback`'s name to `own_`, or `fallback` itself if there is
  /// none. Returns its index.
  size_t add_field(const SchemaData& schema, const char* option, Field fallback);
  /// The same for the value that rows are grouped or split by.
  size_t add_key(const SchemaData& schema, const char* option, const std::string& name);
  BoundCondition bind(const SchemaData& schema, const char* option, const Condition& condition);

  /// Has only the fields that rows are chosen by.
  SchemaData own_;
  std::vector<std::string> other_names_;
  std::vector<std::vector<BoundCondition>> filters_;
  std::vector<BoundCondition> samplings_;
  std::optional<size_t> group_;
  std::optional<size_t> split_by_;
  Split split_;
  uint64_t split_seed_;
  uint64_t fingerprint_ = 0;
};

/// Extends a fingerprint of some fields with where and how the plan finds their cells in the file.
uint64_t fingerprint_of_reading(uint64_t fields, const Plan& plan, const FileLayout& file);

/// The rows, counted from 0, that a judging plan cannot read.
std::vector<size_t> find_unreadable(Engine& engine, const Plan& plan,
                                    std::span<const std::string_view> records,
                                    const PositionOf& position_of);

/// Every name that the choice uses.
std::vector<std::string> names_in(const RowChoice& choice);

[[noreturn]] void throw_nothing_kept(const RowChoice& choice);

}  // namespace rowcast
