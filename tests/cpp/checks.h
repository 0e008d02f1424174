// Properties that hold for any input. The tests feed them seeded cases, and libFuzzer its own.
// Each throws std::logic_error when its property fails.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/schema.h"
#include "support.h"

namespace rowcast::testing {

/// Every target decodes the lines as the oracle does. `kinds` has a field for each run of `repeat`
/// columns; only its kind, dtype and default are used.
void check_lines(const std::vector<std::string>& lines, const std::vector<Field>& kinds,
                 size_t repeat, bool trim);

/// Streaming, resuming and the index all find the oracle's records and lines.
void check_records(const std::string& text, size_t block, bool trim, bool comments);

/// The tokenizer.json that `check_tokens` uses.
std::string tokenizer_for(std::string_view text, size_t pattern, size_t seed);

// In these the first bytes choose the options.
void check_decoder(std::string_view input);
void check_framing(std::string_view input);
/// Long delimiters, runs of spaces, escapes and uneven rows, in lines and in files.
void check_dialects(std::string_view input);
/// A line is bad if and only if another parser says so, and its values are that parser's.
void check_jsonl(std::string_view input);
/// A JSON document gives the records that nlohmann/json finds, or is refused if it is not valid.
void check_json(std::string_view input);
void check_libsvm(std::string_view input);
/// A tokenizer that is trained on the text gives the ids that its definition does.
void check_tokens(std::string_view input);
void check_archive(std::string_view input);
void check_detection(std::string_view input);
/// With detection on, every kind of pass gives the same rows and errors.
void check_passes(std::string_view input);
void check_schema(std::string_view input);
void check_index(std::string_view input);
void check_state(std::string_view input);
/// The last three at once.
void check_loaders(std::string_view input);

}  // namespace rowcast::testing
