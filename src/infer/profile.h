// What each field holds, over whole files.
#pragma once

#include <optional>
#include <vector>

#include "reader/whole.h"

namespace rowcast {

/// Text is measured by its length in bytes.
struct FieldProfile {
  uint64_t cells = 0;
  uint64_t missing = 0;  ///< Cells that took the default; for other kinds of field, empty ones.
  std::optional<Value> least;  ///< NaN is left out.
  std::optional<Value> greatest;
  std::vector<double> sample;  ///< Up to 2,048 values, spread evenly.
  std::optional<double> mean;  ///< `mean` and `deviation` cover a Number's finite values.
  std::optional<double> deviation;
  std::optional<double> unknown;                          ///< The share of out-of-vocabulary words.
  std::optional<uint64_t> distinct;                       ///< An estimate, for Text.
  std::vector<std::pair<std::string, double>> commonest;  ///< With their shares of the sample.
};

struct Profile {
  uint64_t rows = 0;  ///< Bad records are not counted.
  Outputs outputs;
  std::vector<FieldProfile> fields;
};

/// Bad records are skipped, and counted in `remarks`.
Profile profile_files(const Inputs& inputs, const Schema& schema, FileSetOptions options,
                      Remarks& remarks);

}  // namespace rowcast
