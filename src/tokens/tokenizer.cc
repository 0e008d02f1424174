#include "tokens/tokenizer.h"

#include "base/io_task.h"
#include "base/text_key.h"
#include "decode/kernels.h"

namespace rowcast {

Tokenizer::Tokenizer(std::string_view description) {
  if (!description.starts_with("python:")) bpe_.emplace(description);
  fingerprint_ = bpe_ ? bpe_->fingerprint : rowcast::fingerprint(description);
}

Tokenizer::~Tokenizer() {
  delete host_.load();
  for (const std::atomic<Encoder*>& encoder : idle_) delete encoder.load();
}

const Tokenizer& Tokenizer::of(const WordTable& description) {
  if (description.attachment() == nullptr)
    description.attach(std::unique_ptr<Tokenizer>(new Tokenizer(description[0])));
  return static_cast<const Tokenizer&>(*description.attachment());
}

std::pair<size_t, size_t> Tokenizer::special_tokens() const {
  return bpe_ ? std::pair(bpe_->front.size(), bpe_->back.size())
              : std::pair(host()->front, host()->back);
}

Tokenizer::Lease Tokenizer::lease() const {
  // A thread usually gets the encoder that it had last, which is still in its core's cache.
  thread_local size_t own = 0;
  const auto give_back = [this](Encoder* used) {
    for (size_t i = 0; i < idle_.size(); ++i, own = (own + 1) % idle_.size()) {
      if (Encoder* none = nullptr; idle_[own].compare_exchange_strong(none, used)) return;
    }
    delete used;
  };
  for (size_t i = 0; i < idle_.size(); ++i) {
    std::atomic<Encoder*>& slot = idle_[(own + i) % idle_.size()];
    if (Encoder* found = slot.load() != nullptr ? slot.exchange(nullptr) : nullptr)
      return {found, give_back};
  }
  return {new Encoder(bpe_.value()), give_back};
}

void Tokenizer::bind(Host host) const {
  const auto* const made = new Host(std::move(host));
  if (const Host* none = nullptr; !host_.compare_exchange_strong(none, made)) delete made;
}

std::vector<Tokenizer::Reply> Tokenizer::ask_host(std::vector<std::string> cells, size_t width,
                                                  bool option) const {
  // Call Python on another thread, since whoever stops this worker may hold the GIL.
  const auto replies = std::make_shared<std::vector<Reply>>();
  const IoTask task([encode = host()->encode, cells = std::move(cells), width, option, replies] {
    *replies = encode(cells, width, option);
  });
  task.wait();
  return std::move(*replies);
}

std::optional<TokenIds> Tokenizer::label(std::span<const std::string_view> parts) const {
  std::string text;
  std::vector<size_t> ends;
  for (const std::string_view part : parts) ends.push_back(text.append(part).size());
  const size_t size = text.size();
  text.append(kPadding, '\0');
  TokenIds ids;
  const Lease encoder = lease();
  if (!encoder->encode({text.data(), size}, false, active_kernels(), ids) ||
      !encoder->was_verbatim())
    return std::nullopt;
  size_t at = 0;
  size_t part = 1;
  for (uint32_t& id : ids) {
    while (part < ends.size() && (ends[part] <= at || parts[part].empty())) part += 2;
    at += bpe()->sizes[id];
    if (part >= ends.size() || at <= ends[part - 1]) id |= kUnlabelled;
  }
  // The sizes fall short if the vocabulary has no token for some byte.
  return at == size ? std::optional(std::move(ids)) : std::nullopt;
}

}  // namespace rowcast
