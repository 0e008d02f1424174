#include "base/text_key.h"

#include <farmhash.h>

namespace rowcast {

uint64_t fingerprint(std::string_view text) {
  return util::Fingerprint64(text.data(), text.size());
}

}  // namespace rowcast
