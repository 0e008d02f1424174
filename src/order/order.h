// Which rows a rank reads in an epoch, and in what order: a pure function of the index and an
// OrderRules. Stored states count on it, so it must never change within a version of the order.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "order/selection.h"
#include "order/stage.h"

namespace rowcast {

struct OrderRules {
  bool shuffle = false;
  uint64_t seed = 0;
  uint64_t epoch = 0;
  uint64_t owning_epoch = 0;  ///< The epoch that decides which rows each rank has.
  uint64_t unit_bytes = 0;    ///< For Units.
  uint64_t window_bytes = 0;
  std::vector<Stage> stages;  ///< The last is the one to plan.
  uint64_t rank = 0;
  uint64_t longest_span = 0;  ///< For Units.
};

/// Blocks that are read, and shuffled, together.
struct Window {
  std::span<const BlockPart> parts;  ///< In file order.
  uint64_t first_row = 0;
  uint64_t rows = 0;
};

class Order {
 public:
  /// Throws IndexDamaged.
  Order(std::shared_ptr<const Index> index, Selection selection, OrderRules rules);
  Order(const Order&) = delete;
  Order& operator=(const Order&) = delete;

  [[nodiscard]] const Index& index() const { return *index_; }
  [[nodiscard]] const Units& units() const { return units_; }
  [[nodiscard]] const Offer& offer_of(const BlockPart& part) const {
    return selection_.offer_of(part);
  }
  [[nodiscard]] bool shuffles() const { return rules_.shuffle; }
  [[nodiscard]] const BatchBounds& bounds() const { return bounds_; }
  [[nodiscard]] std::span<const BlockPart> parts() const { return parts_; }
  [[nodiscard]] const std::vector<Window>& windows() const { return windows_; }
  [[nodiscard]] size_t window_of(uint64_t row) const;
  /// The permutation of a window's rows, for a pass that shuffles.
  [[nodiscard]] PooledVector<uint32_t> row_order(size_t window) const;
  /// Lists which of its block's records a part has, in rising order. If rows are groups, it also
  /// appends each group's end to `group_starts`, counting on from the last value there.
  void list_records(const BlockPart& part, std::vector<uint16_t>& records,
                    std::vector<uint32_t>* group_starts = nullptr) const;

 private:
  /// Like `list_records`, but lists only the first record of each group.
  void list_rows(const BlockPart& part, std::vector<uint16_t>& rows) const;
  [[nodiscard]] PooledVector<uint32_t> row_order(size_t stage, uint64_t rank, size_t window,
                                                 uint64_t rows) const;
  /// Appends what a rank of an earlier stage had not delivered of its share.
  void add_rest(size_t stage, uint64_t rank, Parts share, uint64_t delivered, Parts& rest);
  Parts undelivered(const Window& window, std::span<const uint32_t> delivered);

  std::shared_ptr<const Index> index_;
  Selection selection_;
  OrderRules rules_;
  Units units_;
  BatchBounds bounds_;
  Parts parts_;
  std::vector<Window> windows_;
  std::vector<std::vector<uint16_t>> lists_;
};

}  // namespace rowcast
