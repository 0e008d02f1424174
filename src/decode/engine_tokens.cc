// The part of Engine that tokenises cells.
#include <algorithm>

#include "decode/engine.h"
#include "tokens/tokenizer.h"

namespace rowcast {
namespace {

constexpr size_t kMostReserved = size_t{32} << 20;

// Truncates only the text's ids, so that a model still gets the special tokens that it expects.
// `special` counts those at the front and at the back.
std::span<uint32_t> cut_to_length(std::span<uint32_t> ids, const TokenOptions& options,
                                  std::pair<size_t, size_t> special) {
  const size_t length = options.length.value_or(ids.size());
  if (ids.size() <= length) return ids;
  const auto [front, back] = special;
  const size_t eos = options.eos ? 1 : 0;
  if (options.keep_last) {
    std::ranges::copy_backward(ids.first(front),
                               ids.last(length).begin() + std::ssize(ids.first(front)));
    return ids.last(length);
  }
  // A truncated text has not ended, so it loses its EOS.
  std::ranges::copy(ids.last(back + eos).first(back), ids.first(length).last(back).begin());
  return ids.first(length);
}

template <class Convert>
void write_ids(std::span<const uint32_t> ids, const TokenOptions& options, int64_t pad, size_t row,
               size_t output, Destination& to, Convert convert) {
  auto* const own = reinterpret_cast<int64_t*>(to.rows[output]) + row * options.length.value_or(1);
  if (!options.length) {
    *own = std::ssize(ids);
    char* const room = to.level(output, 1).extend(ids.size(), sizeof *own);
    std::ranges::transform(ids, reinterpret_cast<int64_t*>(room), convert);
    return;
  }
  const size_t padding = *options.length - ids.size();
  std::fill_n(own + (options.pad_left ? 0 : ids.size()), padding, pad);
  std::ranges::transform(ids, own + (options.pad_left ? padding : 0), convert);
}

}  // namespace

void Engine::tokenize(const Group& group, const Cells& cells, const Conversion& with) {
  const Tokenizer& tokenizer = *group.tokenizer;
  const TokenOptions& options = group.field->tokens;
  const auto end_row = [&](size_t row, size_t first) {
    if (options.eos) token_ids_.push_back(*options.eos);
    token_rows_[row] = {first, token_ids_.size() - first};
  };
  const auto refuse = [&](size_t cell, std::string_view cause, const std::string& detail) {
    reject(group, cell,
           [&] { return Problem{std::string(cause), detail, std::string(cells[cell])}; });
  };
  for (size_t cell = 0; !with.known_utf8 && cell < cells.count; ++cell) {
    if (!is_utf8(cells[cell]))
      refuse(cell, "not UTF-8",
             concat("expected UTF-8 text, found ", shown(cells[cell]), "; set encoding="));
  }
  token_ids_.clear();
  token_rows_.assign(tile_.rows(), {});
  std::vector<size_t> declined;
  std::vector<std::string> asked;
  Tokenizer::Lease encoder = tokenizer.bpe() != nullptr ? tokenizer.lease() : nullptr;
  for (size_t row = 0; row < tile_.rows(); ++row) {
    if (bad_[row] != 0) continue;
    if (const size_t first = token_ids_.size();
        encoder && encoder->encode(cells[row], options.special, kernels_, token_ids_)) {
      end_row(row, first);
    } else if (tokenizer.host() == nullptr) {
      refuse(row, "unknown character",
             concat("found a character that is newer than rowcast's Unicode tables in ",
                    shown(cells[row]), "; only Python can pass it to the tokenizer itself"));
    } else {
      declined.push_back(row);
      for (size_t i = 0; i < group.width; ++i) asked.emplace_back(cells[row * group.width + i]);
    }
  }
  encoder.reset();
  if (declined.empty()) return;
  const bool option =
      group.field->kind == Field::Kind::chat ? options.trains_on_all : options.special;
  const auto replies = tokenizer.ask_host(std::move(asked), group.width, option);
  for (size_t i = 0; i < declined.size(); ++i) {
    const auto& [ids, problem] = replies.at(i);
    if (!problem.empty()) refuse(declined[i] * group.width, "cannot be tokenised", problem);
    const size_t first = token_ids_.size();
    token_ids_.insert(token_ids_.end(), ids.begin(), ids.end());
    end_row(declined[i], first);
  }
}

void Engine::convert_tokens(const Group& group, const Cells& cells, const Conversion& with) {
  tokenize(group, cells, with);
  const TokenOptions& options = group.field->tokens;
  rows_tokenized_ += tile_.rows();
  ids_made_ += token_ids_.size();
  // Reserve an estimate of the batch's ids, since growing would copy them and fault in new pages.
  if (const size_t likely = to_->batch_rows * (2 * ids_made_ / rows_tokenized_) * sizeof(int64_t);
      row_ == 0 && !options.length)
    to_->level(group.fields[0], 1).values.reserve(std::min(likely, kMostReserved));
  const auto special =
      options.special ? group.tokenizer->special_tokens() : std::pair<size_t, size_t>();
  for (size_t row = 0; row < tile_.rows(); ++row) {
    const auto [first, count] = token_rows_[row];
    const auto ids = cut_to_length(std::span(token_ids_).subspan(first, count), options, special);
    write_ids(ids, options, options.pad, row_ + row, group.fields[0], *to_,
              [](uint32_t id) { return id % kMostTokenIds; });
    if (group.field->kind != Field::Kind::chat) continue;
    write_ids(ids, options, kIgnoredLabel, row_ + row, plan_->positions.size(), *to_,
              [](uint32_t id) { return label_of(id); });
    if (bad_[row] == 0 && std::ranges::all_of(ids, [](uint32_t id) { return id >= kUnlabelled; }))
      ++to_->unlabelled;
  }
}

}  // namespace rowcast
