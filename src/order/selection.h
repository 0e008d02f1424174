// The rows of an epoch, as a split, a sample and a mix choose them, and their division among ranks.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "order/offer.h"

namespace rowcast {

/// The sources of a mix. Each source takes the next `files` files of the set.
struct Mixture {
  struct Source {
    size_t files = 0;
    double share = 0;
  };

  std::vector<Source> sources;  ///< Empty for no mix.
  std::optional<uint64_t> rows;
};

class Selection {
 public:
  /// Throws if a source has a share and no row.
  Selection(const Index& index, const ReadOptions& options, const Mixture& mixture,
            uint64_t epoch = 0);

  [[nodiscard]] uint64_t rows() const { return rows_; }
  [[nodiscard]] const Offer& offer_of(const BlockPart& part) const;

  /// Share i has the epoch's rows [cuts[i], cuts[i + 1]).
  [[nodiscard]] std::vector<Parts> in_order(std::span<const uint64_t> cuts);
  /// Like `in_order`, but shuffled. `owning_epoch` decides each share's rows, and `epoch` their
  /// order.
  [[nodiscard]] std::vector<Parts> shuffled(std::span<const uint64_t> cuts, const Units& units,
                                            uint64_t seed, uint64_t epoch, uint64_t owning_epoch);

 private:
  struct DrawnSource {
    size_t end_file;
    Offer offer;
    uint64_t drawn;  ///< The rows that it gives to an epoch.
  };

  const Index& index_;
  bool is_mix_;
  std::vector<DrawnSource> sources_;
  uint64_t rows_ = 0;
};

}  // namespace rowcast
