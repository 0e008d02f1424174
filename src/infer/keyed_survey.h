// The columns of JSON Lines and libsvm, which have no header to list them.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "decode/formats/json_scanner.h"
#include "infer/infer.h"

namespace rowcast {

class KeyedSurvey {
 public:
  KeyedSurvey(const Inference& inference, Format format);

  /// A record that is not valid shows nothing. `line` is 0 where it is not known.
  void add(std::string_view record, const std::string& path, uint64_t line);
  /// Sets the names, and what is known of each column.
  void finish(Survey& survey) &&;

 private:
  struct Key {
    std::string path;
    size_t parent = SIZE_MAX;
    size_t children = 0;
    uint64_t scalars = 0;
    uint8_t nestings = 0;
    bool is_irregular = false;
    bool has_strings = false;
    bool has_bare_values = false;
    Evidence evidence;
    ColumnNotes notes;
  };

  size_t key_at(std::string path, size_t parent);
  void add_cell(Key& key, std::string_view cell);
  void add_libsvm(std::string_view record);
  char* add_members(JsonScanner& scanner, char* at, size_t parent);
  char* add_value(JsonScanner& scanner, char* at, size_t key);
  [[nodiscard]] bool is_mixture(size_t key) const;

  const Inference& inference_;
  Format format_;
  std::vector<Key> keys_;
  std::unordered_map<std::string, size_t> numbers_;
  uint64_t records_ = 0;
  uint64_t values_ = 0;

  // The record in hand.
  std::string text_;
  std::string_view path_;
  uint64_t line_ = 0;
};

}  // namespace rowcast
