// Compiles the kernels once for each SIMD target, and chooses among them at run time.

// Without this, a -march above all of our targets would leave none of them compiled.
#define HWY_COMPILE_ALL_ATTAINABLE
#include <hwy/cache_control.h>
#include <hwy/detect_targets.h>

#include <atomic>
#include <cstdlib>
#include <stdexcept>

#include "base/text.h"
#include "decode/kernels.h"
#include "rowcast/decode.h"

// The kernels count on fixed vectors of 16 to 64 bytes. Other targets take the plain path.
#define ROWCAST_TARGETS (HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_AVX3_DL | HWY_NEON)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "decode/simd/targets.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET & ROWCAST_TARGETS
// These have no include guards: each is included once per target, after those that it builds on.
#include "decode/simd/primitives-inl.h"

#include "decode/simd/rounding-inl.h"

#include "decode/simd/decimals-inl.h"
#include "decode/simd/digits-inl.h"
#include "decode/simd/fingerprints-inl.h"
#include "decode/simd/structure-inl.h"
#include "decode/simd/utf8-inl.h"

#include "decode/simd/dialects-inl.h"
#include "decode/simd/hex-inl.h"
#include "decode/simd/json-inl.h"
#include "decode/simd/moments-inl.h"
#include "decode/simd/scientific-inl.h"
#include "decode/simd/short_decimals-inl.h"
#include "decode/simd/words-inl.h"

namespace rowcast::HWY_NAMESPACE {

template <class T>
constexpr NumberKernel kLadder[] = {short_integers<T>,    short_decimals<T, 2>,
                                    short_decimals<T, 3>, plain_decimals<T, 2>,
                                    plain_decimals<T, 3>, suffixed_decimals<T>};
constexpr NumberKernel kFloatLadder[] = {short_integers<float>,    short_decimals<float, 2>,
                                         short_decimals<float, 3>, plain_decimals<float, 2>,
                                         plain_decimals<float, 3>, scientific_floats,
                                         suffixed_decimals<float>};
template <bool kUnsigned>
constexpr NumberKernel kHexLadder[] = {hex_integers<1, true>, hex_integers<2, kUnsigned>};

constexpr Kernels kKernels = {
    .name = HWY_TARGET == HWY_SSE4      ? "sse4"
            : HWY_TARGET == HWY_AVX2    ? "avx2"
            : HWY_TARGET == HWY_AVX3    ? "avx3"
            : HWY_TARGET == HWY_AVX3_DL ? "avx3_dl"
                                        : "neon",
    .find_delimiters = find_delimiters,
    .find_some_delimiters = find_some_delimiters,
    .find_cells = find_cells,
    .find_byte = find_byte,
    .find_numbers = find_numbers,
    .find_number_lists = find_number_arrays<true>,
    .copy_string = copy_string,
    .find_value_ends = find_value_ends,
    .find_line_ends = find_line_ends,
    .find_words = find_words,
    .drop_bytes = drop_bytes,
    .is_utf8 = is_utf8,
    .measure = measure,
    .to_utf16 = to_utf16,
    .copy_offsets = copy_offsets,
    .mark_empty = mark_empty,
    .blank_word = blank_word,
    .float32 = kFloatLadder,
    .float64 = kLadder<double>,
    .int32 = kLadder<int32_t>,
    .int64 = kLadder<int64_t>,
    .hex_int64 = kHexLadder<false>,
    .hex_uint64 = kHexLadder<true>,
    .delimited_digits = delimited_digits,
    .flush_stores = [] { hwy::FlushStream(); },
    .packed_digits = packed_digits,
    .fingerprints = fingerprints,
    .float_moments = float_moments,
};

}  // namespace rowcast::HWY_NAMESPACE
#endif

#if HWY_ONCE
static_assert((HWY_TARGETS & ROWCAST_TARGETS) != 0 || !(HWY_ARCH_X86_64 || HWY_ARCH_ARM_A64),
              "this Highway offers none of rowcast's targets");

namespace rowcast {
namespace {

std::string_view target_name(const Kernels* kernels) {
  return kernels == nullptr ? "scalar" : kernels->name;
}

const Kernels* choose_kernels() {
  const std::vector<const Kernels*> available = available_kernels();
  const char* forced = std::getenv("ROWCAST_SIMD");
  if (forced == nullptr || *forced == '\0') return available.front();
  std::string names;
  for (const Kernels* kernels : available) {
    if (equals_lower(forced, target_name(kernels))) return kernels;
    names += concat(names.empty() ? "" : ", ", target_name(kernels));
  }
  throw std::invalid_argument(
      concat("ROWCAST_SIMD is ", shown(forced), ", but this machine can run only ", names));
}

std::atomic<const Kernels*>& active() {
  static std::atomic<const Kernels*> kernels = choose_kernels();
  return kernels;
}

}  // namespace

std::vector<const Kernels*> available_kernels() {
  const int64_t supported = hwy::SupportedTargets();
  std::vector<const Kernels*> available;
  const auto add = [&](int64_t target, const Kernels* kernels) {
    if (kernels != nullptr && (supported & target) != 0) available.push_back(kernels);
  };
  add(HWY_AVX3_DL, HWY_CHOOSE_AVX3_DL(kKernels));
  add(HWY_AVX3, HWY_CHOOSE_AVX3(kKernels));
  add(HWY_AVX2, HWY_CHOOSE_AVX2(kKernels));
  add(HWY_SSE4, HWY_CHOOSE_SSE4(kKernels));
  add(HWY_NEON, HWY_CHOOSE_NEON(kKernels));
  available.push_back(nullptr);
  return available;
}

const Kernels* active_kernels() { return active().load(std::memory_order_relaxed); }

void activate_kernels(const Kernels* kernels) { active() = kernels; }

std::string_view simd_target() { return target_name(active_kernels()); }

}  // namespace rowcast
#endif
