// Reads a tokenizer.json. Whatever is not known here is refused, and never guessed at.
#include "tokens/bpe.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <stdexcept>

#include "base/text.h"
#include "base/text_key.h"
#include "tokens/characters.h"

namespace rowcast {
namespace {

using Part = nlohmann::json;

constexpr std::pair<std::string_view, WordRules> kSplitPatterns[] = {
    {R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)", {}},
    {R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|)"
     R"( ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)",
     {WordRules::Pattern::llama, 3}},
    {R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}|)"
     R"( ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)",
     {WordRules::Pattern::llama, 1}},
    {R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|)"
     R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}|)"
     R"( ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)",
     {WordRules::Pattern::tekken, 1}}};

void require_known(bool is_known, std::string_view part) {
  if (!is_known) throw std::invalid_argument(concat("rowcast does not know its ", part));
}

const Part& member_of(const Part& part, const char* key) {
  static const Part kAbsent;
  return part.contains(key) ? part[key] : kAbsent;
}

bool is_of_type(const Part& part, const char* type) { return member_of(part, "type") == type; }

const std::string& text_of(const Part& part) { return part.get_ref<const std::string&>(); }

uint32_t id_of(const Part& part) {
  require_known(part.is_number_unsigned() && part.get<uint64_t>() < Merges::kMostIds - 1,
                "ids, which must be below 1,048,575");
  return part.get<uint32_t>();
}

std::span<const Part> steps_of(const Part& part, const char* key) {
  if (is_of_type(part, "Sequence")) return part.at(key).get_ref<const Part::array_t&>();
  return {&part, part.is_null() ? 0U : 1U};
}

// A vocabulary spells a printable byte as itself, and the others as U+0100 onwards.
std::optional<std::string> bytes_of_token(std::string_view token) {
  static const std::vector<int> kBytes = [] {
    std::vector<int> bytes(256, -1);
    for (int byte = 0; byte < 256; ++byte) {
      const bool is_printable = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      (is_printable ? bytes[byte] : bytes.emplace_back()) = byte;
    }
    return bytes;
  }();
  const Characters characters;
  std::string bytes;
  for (size_t at = 0; at < token.size();) {
    const Character next = characters.at(&token[at]);
    if (next.code >= kBytes.size() || kBytes[next.code] < 0) return std::nullopt;
    bytes += static_cast<char>(kBytes[next.code]);
    at += next.size;
  }
  return bytes;
}

class BpeReader {
 public:
  explicit BpeReader(Bpe& bpe) : bpe_(bpe) {}

  void read(const Part& all) {
    constexpr std::string_view kKnown =
        " version truncation padding added_tokens normalizer pre_tokenizer post_processor decoder "
        "model ";
    for (const auto& [key, value] : all.get_ref<const Part::object_t&>())
      require_known(value.is_null() || kKnown.find(concat(' ', key, ' ')) != std::string_view::npos,
                    shown(key));
    const Part& model = member_of(all, "model");
    // Early releases of Hugging Face's tokenizers wrote no type.
    require_known(is_of_type(model, "BPE") || (!model.contains("type") && model.contains("merges")),
                  "model, which is not BPE");
    for (const Part& step : steps_of(member_of(all, "normalizer"), "normalizers"))
      require_known(bpe_.composes = is_of_type(step, "NFC"), "normalizer");
    read_splitting(steps_of(member_of(all, "pre_tokenizer"), "pretokenizers"));
    read_model(model);
    read_added_tokens(member_of(all, "added_tokens"));
    for (const Part& step : steps_of(member_of(all, "post_processor"), "processors"))
      read_special_tokens(step);
    fingerprinted_ += concat('|', int{bpe_.composes}, int{bpe_.adds_prefix_space},
                             static_cast<int>(bpe_.words.pattern), bpe_.words.most_digits,
                             int{bpe_.words.isolates_digits}, ' ', bpe_.front.size());
    for (const auto* ids : {&bpe_.front, &bpe_.back}) {
      for (const uint32_t id : *ids) fingerprinted_ += concat(' ', id);
    }
    bpe_.fingerprint = fingerprint(fingerprinted_);
  }

 private:
  void read_splitting(std::span<const Part> steps) {
    const auto known = [](bool holds) { require_known(holds, "pre-tokenizer"); };
    known(!steps.empty() && steps.size() <= 2 && is_of_type(steps.back(), "ByteLevel"));
    bpe_.adds_prefix_space = steps.back().at("add_prefix_space").get<bool>();
    const bool has_own_pattern = member_of(steps.back(), "use_regex") != false;
    if (steps.size() == 1) return known(has_own_pattern);
    const Part& first = steps[0];
    known(!bpe_.adds_prefix_space && is_of_type(first, has_own_pattern ? "Digits" : "Split"));
    if (has_own_pattern) {
      bpe_.words.isolates_digits = true;
      bpe_.words.most_digits = first.at("individual_digits").get<bool>() ? 1 : 0;
      return;
    }
    // These patterns match all text, so keeping only the matches drops nothing.
    known(first.at("behavior") == (first.at("invert") == true ? "Removed" : "Isolated"));
    const Part& pattern = member_of(first.at("pattern"), "Regex");
    const auto* const found = std::ranges::find_if(kSplitPatterns, [&](const auto& each) {
      return pattern.is_string() && text_of(pattern) == each.first;
    });
    require_known(found != std::end(kSplitPatterns), "split pattern");
    bpe_.words = found->second;
  }

  uint32_t find_token(std::string_view token) const {
    const auto found = ids_.find(token);
    require_known(found != ids_.end(), "merges, which name a token that it lacks");
    return found->second;
  }

  void set_size(uint32_t id, size_t size) {
    if (id >= bpe_.sizes.size()) bpe_.sizes.resize(id + 1);
    bpe_.sizes[id] = static_cast<uint32_t>(size);
  }

  void read_model(const Part& model) {
    const auto is_unset = [&](const char* key) {
      const Part& value = member_of(model, key);
      return value.is_null() || value == false || value == 0 ||
             (value.is_string() && text_of(value).empty());
    };
    for (const char* key : {"dropout", "continuing_subword_prefix", "end_of_word_suffix"})
      require_known(is_unset(key), key);
    std::array<uint32_t, 256> byte_ids{};
    byte_ids.fill(Merges::kNoId);
    const bool keeps_words = !is_unset("ignore_merges");
    const auto& vocabulary = model.at("vocab").get_ref<const Part::object_t&>();
    ids_.reserve(vocabulary.size());
    for (const auto& [token, number] : vocabulary) {
      const uint32_t id = ids_[token] = id_of(number);
      const std::optional<std::string> bytes = bytes_of_token(token);
      if (!bytes) continue;
      require_known(id >= bpe_.sizes.size() || bpe_.sizes[id] == 0,
                    "vocabulary, which repeats an id");
      set_size(id, bytes->size());
      if (bytes->size() == 1) byte_ids.at(static_cast<uint8_t>(bytes->front())) = id;
      if (keeps_words) bpe_.whole_words.emplace(*bytes, id);
      if (keeps_words || bytes->size() == 1) fingerprinted_ += concat(token, ' ', id, ' ');
    }
    require_known((member_of(model, "unk_token").is_null() && is_unset("byte_fallback")) ||
                      std::ranges::count(byte_ids, Merges::kNoId) == 0,
                  "way with unknown bytes");

    std::vector<Merges::Rule> rules;
    for (const Part& merge : model.at("merges").get_ref<const Part::array_t&>()) {
      std::string both = text_of(merge.is_array() ? merge.at(0) : merge);
      const size_t cut = merge.is_array() ? both.size() : both.find(' ');
      require_known(cut != std::string::npos && rules.size() < Merges::kMostRules, "merges");
      merge.is_array() ? both.append(text_of(merge.at(1))) : both.erase(cut, 1);
      const std::string_view view = both;
      rules.push_back(
          {find_token(view.substr(0, cut)), find_token(view.substr(cut)), find_token(view)});
    }
    fingerprinted_.append(reinterpret_cast<const char*>(rules.data()),
                          rules.size() * sizeof(rules[0]));
    bpe_.merges = Merges(byte_ids, rules);
  }

  void read_added_tokens(const Part& list) {
    const Characters characters;
    std::array<std::vector<AddedToken>, 2> tokens;
    std::set<std::string_view> seen;
    std::string changed;
    size_t next_id = ids_.size();
    bool any_strips = false;
    bool any_is_space = false;
    for (const Part& each : list) {
      const std::string& text = text_of(each.at("content"));
      const AddedToken token{text, id_of(each.at("id")), each.at("lstrip").get<bool>(),
                             each.at("rstrip").get<bool>()};
      const bool is_composed = each.at("normalized").get<bool>();
      // Hugging Face's loader renumbers added tokens like this, whatever the file says.
      const size_t id = ids_.contains(text) ? ids_[text] : next_id++;
      require_known(!text.empty() && token.id == id && seen.insert(text).second &&
                        each.at("single_word") == false &&
                        (!is_composed || !bpe_.composes ||
                         characters.compose(text, changed) == Characters::Composed::unchanged),
                    concat("added token ", shown(text)));
      any_strips |= token.strips_right;
      any_is_space |= characters.leading_space(text) != 0;
      set_size(token.id, text.size());
      fingerprinted_ += concat('|', text.size(), ':', text, id, int{token.strips_left},
                               int{token.strips_right}, int{is_composed});
      tokens.at(is_composed ? 1 : 0).push_back(token);
    }
    require_known(!any_strips || !any_is_space,
                  "added tokens, which both strip and hold white space");
    bpe_.raw_tokens = AddedTokens(std::move(tokens[0]));
    bpe_.composed_tokens = AddedTokens(std::move(tokens[1]));
  }

  void read_special_tokens(const Part& step) {
    const auto known = [](bool holds) { require_known(holds, "post-processor"); };
    if (is_of_type(step, "ByteLevel")) return;
    known(bpe_.front.empty() && bpe_.back.empty());
    if (is_of_type(step, "RobertaProcessing") || is_of_type(step, "BertProcessing")) {
      bpe_.front = {id_of(step.at("cls").at(1))};
      bpe_.back = {id_of(step.at("sep").at(1))};
      return;
    }
    known(is_of_type(step, "TemplateProcessing"));
    size_t texts = 0;
    for (const Part& piece : step.at("single")) {
      if (piece.contains("Sequence")) {
        ++texts;
        continue;
      }
      const std::string& name = text_of(piece.at("SpecialToken").at("id"));
      for (const Part& id : step.at("special_tokens").at(name).at("ids"))
        (texts == 0 ? bpe_.front : bpe_.back).push_back(id_of(id));
    }
    known(texts == 1);
  }

  Bpe& bpe_;
  std::unordered_map<std::string_view, uint32_t> ids_;  ///< By the vocabulary's spelling.
  std::string fingerprinted_;                           ///< The text that Bpe::fingerprint hashes.
};

}  // namespace

Bpe::Bpe(std::string_view tokenizer_json) try {
  BpeReader(*this).read(Part::parse(tokenizer_json));
} catch (const Part::exception& fault) {
  throw std::invalid_argument(
      concat("rowcast cannot read its JSON: ", printable(clip(fault.what(), 200))));
}

}  // namespace rowcast
