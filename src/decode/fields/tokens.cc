// Tokens and Chat: a tokenizer's ids. Their count varies by row, so these kinds have no `convert`,
// and engine_tokens.cc writes the ids.
#include "decode/fields/conversion.h"
#include "tokens/tokenizer.h"

namespace rowcast {
namespace {

void validate_token_options(const TokenOptions& options) {
  require(options.length.value_or(1) - 1 < kMostColumns, "length must be from 1 to 1,000,000");
  require(options.length || !options.keep_last, "keep needs length");
  require(options.length || !options.pad_left, "pad_side needs length");
  require(std::max(options.pad, options.eos.value_or(0)) < kMostTokenIds,
          "an id must be below 2**30");
}

void validate_tokens(const Field& field, size_t /*columns*/) {
  require(std::holds_alternative<Column>(field.columns), "Tokens takes one column");
  validate_token_options(field.tokens);
}

void validate_chat(const Field& field, size_t columns) {
  require(std::holds_alternative<Column>(field.columns) || columns == 2,
          "Chat takes one column of messages, or two: a prompt and its answer");
  require(!field.tokens.eos, "a Chat's template writes its end tokens");
  validate_token_options(field.tokens);
}

constexpr KindOption kTokenOptions[] = {{"tokenizer", &Field::tokens}};

}  // namespace

const FieldKind kTokensKind = {.name = "tokens",
                               .holds = FieldKind::Holds::words,
                               .usual_dtype = DType::int64,
                               .fits_in_list = false,
                               .options = kTokenOptions,
                               .validate = validate_tokens};

const FieldKind kChatKind = {.name = "chat",
                             .holds = FieldKind::Holds::words,
                             .usual_dtype = DType::int64,
                             .fits_in_list = false,
                             .options = kTokenOptions,
                             .validate = validate_chat};

}  // namespace rowcast
