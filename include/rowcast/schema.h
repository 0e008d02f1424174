#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "rowcast/api.h"

namespace rowcast {

enum class DType : uint8_t {
  float16,
  float32,
  float64,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  boolean,
  text,   ///< std::string_view elements, checked to be UTF-8.
  bytes,  ///< std::string_view elements, unchecked.
};

/// The bytes in one element.
ROWCAST_API size_t size_of(DType dtype);

/// A position (negative from the end) or a name.
using Column = std::variant<int64_t, std::string>;

/// Positions, with the meaning of a Python slice.
struct Slice {
  std::optional<int64_t> start;
  std::optional<int64_t> stop;
  int64_t step = 1;
};

/// One column gives shape [N]; several, or a slice, give [N, k].
using Columns = std::variant<Column, std::vector<Column>, Slice>;

/// A default or a padding value.
using Value = std::variant<int64_t, uint64_t, double, std::string>;

/// Makes each item of a list a key, which the field converts, and a value.
struct PairOptions {
  char assign = ':';
  DType dtype = DType::float32;   ///< Of the values.
  std::optional<uint32_t> width;  ///< Gives dense rows of this many values; sparse if unset.
};

/// Makes each cell of a field a list of items.
struct ListOptions {
  char separator = ',';
  std::optional<uint32_t> length;  ///< Pad and cut to this; ragged if unset.
  std::optional<Value> pad;
  bool keep_last = false;     ///< Cut to the last `length` items.
  bool trim = false;          ///< Remove spaces around items.
  bool has_separator = true;  ///< False for JSON's arrays and libsvm's labels, which need none.
  std::optional<PairOptions> pairs;
  bool pad_left = false;  ///< Put the padding before the items.
};

/// How Tokens and Chat turn text into ids.
struct TokenOptions {
  std::string tokenizer;           ///< The text of a byte-level BPE's tokenizer.json.
  std::optional<uint32_t> length;  ///< Pad and cut to this; ragged if unset.
  bool keep_last = false;
  bool pad_left = false;
  uint32_t pad = 0;
  bool special = true;          ///< Add the post-processor's special tokens.
  std::optional<uint32_t> eos;  ///< An id to append.
  bool trains_on_all = false;   ///< Chat, which needs Python: label every token.
};

/// One output: which columns it takes and how it converts them.
struct Field {
  enum class Kind : uint8_t { number, digits, text, hash, vocab, time, lookup, json, tokens, chat };
  enum class TimeUnit : uint8_t { days, seconds, milliseconds, microseconds };

  std::string name;
  Kind kind = Kind::number;
  Columns columns;
  DType dtype = DType::float32;        ///< Hash, vocab and time are always int64.
  std::optional<Value> default_value;  ///< For a missing cell, or a word that a lookup lacks.
  std::optional<std::vector<std::string>> na;  ///< Number: replaces the usual missing words.
  uint32_t digits = 0;                         ///< Digits: how many the cell packs.
  std::vector<uint64_t> buckets;               ///< Hash: one number, or one for each column.
  std::vector<std::string> vocabulary;         ///< Vocab and lookup.
  uint32_t oov_buckets = 1;                    ///< Vocab.
  std::optional<ListOptions> list;
  uint32_t base = 10;           ///< Number: 10, or 16 for integers.
  std::vector<Value> defaults;  ///< Number: one for each column, in place of `default_value`.
  std::vector<std::vector<std::string>> vocabularies;  ///< Vocab: one for each column.
  std::vector<Value> values;                           ///< Lookup: one for each word.
  std::string format;                                  ///< Time: empty for ISO 8601.
  TimeUnit unit = TimeUnit::seconds;                   ///< Time.
  /// For lists of lists: the levels around `list`, from the outermost.
  std::vector<ListOptions> outer_lists;
  TokenOptions tokens;
};

enum class Format : uint8_t { csv, jsonl, libsvm, json };

/// How the text is written. For files, what is unset is detected.
struct Dialect {
  std::optional<char> delimiter;
  std::optional<std::string> quote;  ///< One byte, or empty for no quoting.
  std::optional<bool> header;
  std::optional<std::vector<std::string>> names;
  std::optional<uint32_t> width;
  std::optional<uint64_t> skip_rows;
  std::optional<bool> skip_blank;
  std::optional<std::string> comment;
  std::optional<bool> trim;
  std::optional<char> decimal;
  std::optional<std::string> encoding;
  /// In place of `delimiter`: several bytes, or `\s+` for runs of spaces and tabs.
  std::optional<std::string> long_delimiter;
  std::optional<char> escape;  ///< Makes the next character text.
  std::optional<bool> uneven;  ///< Short records get missing cells, and extra cells are ignored.
  std::optional<Format> format;
  std::optional<bool> replace_surrogates;  ///< JSON: half of a surrogate pair becomes U+FFFD.
  /// JSON: the dotted path of the array of records, inside an outer object.
  std::optional<std::string> records;
  /// Whether folders named key=value give columns. If unset they do where a field names the key.
  std::optional<bool> partitions;
  std::optional<std::string> file_column;  ///< The name of a column that holds the file's path.
  std::optional<bool> unites;              ///< A named column that a file lacks is missing there.
};

struct SchemaData;

/// Fields and a dialect. Immutable and cheap to copy. Invalid ones throw std::invalid_argument.
class ROWCAST_API Schema {
 public:
  explicit Schema(std::vector<Field> fields, Dialect dialect = {});
  static Schema from_json(std::string_view json);

  [[nodiscard]] std::string to_json() const;
  [[nodiscard]] const std::vector<Field>& fields() const;
  [[nodiscard]] const Dialect& dialect() const;
  /// The schema for lines that lack this field's columns.
  [[nodiscard]] Schema without(std::string_view name) const;
  bool operator==(const Schema& other) const;

 private:
  friend struct SchemaData;
  explicit Schema(std::shared_ptr<const SchemaData> data);
  std::shared_ptr<const SchemaData> data_;
};

}  // namespace rowcast
