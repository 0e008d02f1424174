#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "rowcast/api.h"

namespace rowcast {

/// What to do with a record that does not decode.
enum class OnError : uint8_t {
  raise,  ///< Throw DecodeError for the earliest one.
  skip,   ///< Drop it, so that its batch is shorter.
  mask,   ///< Keep its row, zeroed, and add a bool output named "valid".
};

/// Where a record is wrong, and why.
struct BadRecord {
  std::string message;
  std::string cause;               ///< A short phrase that is the same for all faults of one kind.
  std::string path;                ///< Empty for records in memory.
  uint64_t line = 0;               ///< From 1: the physical line on which the record starts.
  std::optional<uint32_t> column;  ///< From 0, as in a schema. Unset if no one cell is at fault.
  std::string text;                ///< The cell, or else the record, clipped. Raw bytes.
  std::string before;              ///< The end of what precedes the cell in its record.
  std::string after;               ///< The start of what follows it.
};

/// The records that were skipped or masked.
struct ErrorReport {
  uint64_t count = 0;
  std::vector<BadRecord> examples;  ///< The first ten.
  std::map<std::string, uint64_t> causes;
  uint64_t empty_rows = 0;  ///< Rows of delimiters alone, which are dropped and not in `count`.
  uint64_t cut_rows = 0;    ///< Rows past RowChoice::group_length.
  uint64_t unlabelled = 0;  ///< Conversations that have no label to learn from.
};

/// Text that does not fit its schema.
class ROWCAST_API DecodeError : public std::runtime_error {
 public:
  explicit DecodeError(BadRecord record)
      : std::runtime_error(record.message), record_(std::move(record)) {}
  [[nodiscard]] const BadRecord& record() const { return record_; }

 private:
  BadRecord record_;
};

/// A file that cannot be read whole: missing, truncated, corrupt, or changed during a pass.
class ROWCAST_API FileError : public std::runtime_error {
 public:
  FileError(std::string path, const std::string& problem, int code = 0)
      : std::runtime_error(path + ": " + problem),
        path_(std::move(path)),
        problem_(problem),
        code_(code) {}
  [[nodiscard]] const std::string& problem() const { return problem_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  /// The errno value, or 0 if the system reported none.
  [[nodiscard]] int code() const { return code_; }

 private:
  std::string path_;
  std::string problem_;
  int code_;
};

}  // namespace rowcast
