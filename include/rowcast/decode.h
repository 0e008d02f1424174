#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "rowcast/api.h"
#include "rowcast/batch.h"
#include "rowcast/error.h"
#include "rowcast/schema.h"

namespace rowcast {

/// Decodes records in memory. Any number of threads may share one.
class ROWCAST_API Decoder {
 public:
  explicit Decoder(const Schema& schema, OnError on_error = OnError::raise);

  [[nodiscard]] const std::vector<Output>& outputs() const;

  /// Skipped or masked records are added to `errors`.
  Batch decode(std::span<const std::string_view> records, ErrorReport* errors = nullptr) const;

  /// Decodes into the caller's row-major buffers, one for each output, and returns the rows
  /// written. Text and ragged outputs need memory of their own, so they are refused.
  size_t decode_into(std::span<const std::string_view> records, std::span<void* const> buffers,
                     ErrorReport* errors = nullptr) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// The SIMD target in use. The variable ROWCAST_SIMD forces one.
ROWCAST_API std::string_view simd_target();

}  // namespace rowcast
