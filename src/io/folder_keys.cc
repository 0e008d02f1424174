#include "io/folder_keys.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace rowcast {
namespace {

std::string without_percent_escapes(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = 0;
    const std::string_view digits = text.substr(at + 1, 2);
    const bool is_escape =
        text[at] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    plain += is_escape ? static_cast<char>(byte) : text[at];
    at += is_escape ? 2 : 0;
  }
  return plain;
}

}  // namespace

std::vector<FolderKey> folder_keys(std::string_view path) {
  std::vector<FolderKey> keys;
  for (size_t end = 0; (end = path.find('/')) != std::string_view::npos;
       path.remove_prefix(end + 1)) {
    const std::string_view folder = path.substr(0, end);
    const size_t sign = folder.find('=');
    if (sign == 0 || sign == std::string_view::npos) continue;
    FolderKey key{without_percent_escapes(folder.substr(0, sign)),
                  without_percent_escapes(folder.substr(sign + 1))};
    if (key.value == "__HIVE_DEFAULT_PARTITION__") key.value.clear();
    std::erase_if(keys, [&](const FolderKey& outer) { return outer.name == key.name; });
    keys.push_back(std::move(key));
  }
  return keys;
}

}  // namespace rowcast
