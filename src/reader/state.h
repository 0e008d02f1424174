// The stored form of a reader's place. docs/formats.md describes it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "order/selection.h"
#include "reader/position.h"

namespace rowcast {

struct ShuffleSizes {
  uint64_t block = 0;
  uint64_t window = 0;
};

/// The files, schema and options that a state belongs to.
struct Identity {
  uint64_t files = 0;
  uint64_t schema = 0;
  ReadOptions options;
  Mixture mixture;
  uint64_t values = 0;  ///< RowJudge::fingerprint, if rows are chosen by their values.
  std::optional<uint64_t> tokenizers;  ///< A fingerprint, if the schema has any.

  /// Files count by size and sampled content, not by name or time, so that they may be moved.
  static Identity of(const FileSet& files, const FileVersions& versions, const ReadOptions& options,
                     const Mixture& mixture);
  /// A fingerprint of the options. TensorFlow's checkpoints store it, so it must not change.
  [[nodiscard]] uint64_t options_fingerprint() const;
};

/// A fingerprint of how the schema frames the records of the files that Identity samples.
uint32_t fingerprint_framing(FileSet& files, const FileVersions& versions);

std::string write_state(const EpochPosition& place, const Identity& identity, uint32_t framing,
                        ShuffleSizes sizes, const IndexSums& sums);

struct LoadedState {
  EpochPosition place;
  bool has_other_schema = false;
  IndexSums sums;
};

/// The Identity::files that a state was saved with.
std::optional<uint64_t> files_of_state(std::string_view json);

/// Throws std::invalid_argument, naming the differences, if the state is of other files or options.
/// `framing` and `sizes` give what `write_state` would be given, and are called only if needed.
LoadedState read_state(std::string_view json, const Identity& identity,
                       const std::function<uint32_t()>& framing,
                       const std::function<ShuffleSizes(bool has_first_order)>& sizes);

}  // namespace rowcast
