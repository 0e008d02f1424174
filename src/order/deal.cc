#include "order/deal.h"

#include <algorithm>
#include <numeric>

#include "base/interrupts.h"

namespace rowcast {

std::vector<uint64_t> Deal::items(uint64_t begin, uint64_t end) const {
  constexpr uint64_t kNone = UINT64_MAX;
  std::vector<uint64_t> dealt((end - begin) * kStrata, kNone);
  std::vector<uint32_t> order;
  for (uint64_t stratum = 0; stratum < kStrata; ++stratum) {
    if (size(stratum) == 0) continue;
    InterruptCheck::check();
    order.resize(size(stratum));
    std::iota(order.begin(), order.end(), 0);
    shuffle_stratum(stratum, order);
    const uint64_t first = start(stratum);
    for (uint64_t round = begin; round < std::min<uint64_t>(end, order.size()); ++round)
      dealt[(round - begin) * kStrata + stratum] = first + order[round];
  }
  // Only the last round can have empty places.
  std::erase(dealt, kNone);
  Random random = random_.after(draws_before(kStrata) + begin * (kStrata - 1));
  for (size_t at = 0; at < dealt.size(); at += kStrata)
    random.shuffle(std::span(dealt).subspan(at, std::min<uint64_t>(kStrata, dealt.size() - at)));
  return dealt;
}

}  // namespace rowcast
