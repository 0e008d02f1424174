// Hash: buckets, equal to those of tf.strings.to_hash_bucket_fast.
#include "decode/fields/conversion.h"

namespace rowcast {
namespace {

void validate_hash(const Field& field, size_t columns) {
  const size_t given = field.buckets.size();
  require(given == 1 || (given > 1 && (columns == 0 || given == columns)),
          "buckets must be one number, or one for each column");
  for (const uint64_t buckets : field.buckets)
    require(buckets >= 1 && buckets <= INT64_MAX, "buckets must be from 1 to 2**63 - 1");
}

// Replaces every `step`th hash with its remainder modulo `buckets`.
void to_buckets(std::span<uint64_t> hashes, size_t step, uint64_t buckets) {
  if (step == 1 && (buckets & (buckets - 1)) == 0) {
#pragma GCC unroll 4
    for (uint64_t& hash : hashes) hash &= buckets - 1;
    return;
  }
  // Barrett reduction: the quotient from the reciprocal is the true one or one less.
  const uint64_t reciprocal = UINT64_MAX / buckets;
  for (size_t i = 0; i < hashes.size(); i += step) {
    const auto quotient = static_cast<uint64_t>(__uint128_t{hashes[i]} * reciprocal >> 64);
    const uint64_t rest = hashes[i] - quotient * buckets;
    hashes[i] = std::min(rest, rest - buckets);
  }
}

void convert_hashes(const Cells& cells, const Conversion& with, char* out) {
  const std::span hashes(reinterpret_cast<uint64_t*>(out), cells.count);
  const std::vector<uint64_t>& buckets = with.group.field->buckets;
  hash_cells(cells, with.kernels, hashes.data());
  if (with.list_ends.empty() || buckets.size() == 1) {
    for (size_t i = 0; i < buckets.size(); ++i)
      to_buckets(hashes.subspan(i), buckets.size(), buckets[i]);
    return;
  }
  for (size_t i = 0, start = 0; i < with.list_ends.size(); start = with.list_ends[i++])
    to_buckets(hashes.subspan(start, with.list_ends[i] - start), 1, buckets[i % buckets.size()]);
}

constexpr KindOption kHashOptions[] = {{"buckets", &Field::buckets}};

}  // namespace

void hash_cells(const Cells& cells, const Kernels* kernels, uint64_t* out) {
  if (kernels != nullptr) return kernels->fingerprints(cells, out);
  for (size_t i = 0; i < cells.count; ++i) out[i] = fingerprint(cells[i]);
}

const FieldKind kHashKind = {.name = "hash",
                             .holds = FieldKind::Holds::words,
                             .usual_dtype = DType::int64,
                             .merges = true,
                             .options = kHashOptions,
                             .validate = validate_hash,
                             .convert = convert_hashes};

}  // namespace rowcast
