// The stored form of a reader's place. docs/formats.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "reader/batch_job.h"

namespace rowcast {

/// What a state is a place in.
struct Identity {
  uint64_t files = 0;
  uint64_t schema = 0;
  ReadOptions options;

  /// Files count by size and sampled content, not by name or time, so that they may be moved.
  static Identity of(const FileSet& file_set, const FileVersions& versions,
                     const ReadOptions& options);
  [[nodiscard]] uint64_t options_fingerprint() const;
};

struct ReaderState {
  uint64_t epoch = 0;
  Position position;
};

std::string write_state(const ReaderState& state, const Identity& identity);

/// Throws std::invalid_argument, saying which, if the state is of other files, schema or options.
ReaderState read_state(std::string_view json, const Identity& identity);

}  // namespace rowcast
