// Which types could hold a column's cells without losing a digit that was written.
#pragma once

#include <cstdint>
#include <string_view>

#include "schema/schema_data.h"

namespace rowcast {

class Evidence {
 public:
  static Evidence of(std::string_view cell, char decimal, const MissingWords& na);

  /// For a cell that its format marks as text, such as a JSON string.
  static Evidence of_string(TimeForm form = TimeForm::none) {
    Evidence evidence;
    evidence.time_form_ = form;
    evidence.types_ = 0;
    evidence.seen_ = kValue | kWord;
    return evidence;
  }

  void merge(Evidence other) {
    types_ &= other.types_;
    seen_ |= other.seen_;
    if (other.time_form_)
      time_form_ = common_form(time_form_.value_or(*other.time_form_), *other.time_form_);
  }

  [[nodiscard]] bool allows(DType dtype) const { return (types_ & bit(dtype)) != 0; }
  [[nodiscard]] bool is_text() const { return types_ == 0; }
  /// Whether some cell is neither a number, a bool nor missing.
  [[nodiscard]] bool has_words() const { return (seen_ & kWord) != 0; }
  [[nodiscard]] bool has_gaps() const { return (seen_ & (kEmpty | kMissingWord)) != 0; }
  [[nodiscard]] bool is_blank() const { return seen_ == kEmpty; }
  /// Whether the cells are only words such as "null". Those are text unless numbers turn up.
  [[nodiscard]] bool has_only_missing_words() const { return (seen_ & ~kEmpty) == kMissingWord; }

  /// The time form that all the non-missing cells share.
  [[nodiscard]] TimeForm time_form() const { return time_form_.value_or(TimeForm::none); }

  /// The first of bool, int64, uint64, float32, float64 and text that fits.
  [[nodiscard]] DType best_type() const;
  /// The same for a table, in which integers and bools may have gaps and decimals are float64.
  [[nodiscard]] DType best_nullable_type() const;
  /// Whether the cells are numbers, and float32 loses no digit of an integer among them.
  [[nodiscard]] bool suits_features() const;

  bool operator==(const Evidence&) const = default;

 private:
  static constexpr uint8_t kEmpty = 1;
  static constexpr uint8_t kMissingWord = 2;
  static constexpr uint8_t kBoolWord = 4;
  static constexpr uint8_t kValue = 8;
  static constexpr uint8_t kWord = 16;
  static constexpr uint8_t kLongInteger = 32;

  static constexpr uint16_t bit(DType dtype) { return uint16_t{1} << static_cast<int>(dtype); }
  void allow(DType dtype, bool allowed = true) { types_ |= allowed ? bit(dtype) : 0; }

  uint16_t types_ = UINT16_MAX;
  uint8_t seen_ = 0;
  std::optional<TimeForm> time_form_;
};

}  // namespace rowcast
