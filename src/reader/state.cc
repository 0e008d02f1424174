#include "reader/state.h"

#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "base/text.h"
#include "tokens/tokenizer.h"

namespace rowcast {
namespace {

using Json = nlohmann::ordered_json;

constexpr uint64_t kVersion = 2;
constexpr std::string_view kOtherChoice =
    "other filters, or another group, split_by or sample by value";
constexpr size_t kLargestState = size_t{1} << 20;

size_t sampling_stride(const FileVersions& versions) { return versions.size() / 256 + 1; }

// Fingerprints every file's size, and the content of up to 256 files: all of a small one, and four
// samples of a larger one.
uint64_t fingerprint_files(const FileSet& files, const FileVersions& versions) {
  constexpr uint64_t kSpot = 4096;
  constexpr uint64_t kWhole = uint64_t{1} << 20;
  const size_t stride = sampling_stride(versions);
  std::vector<std::string> sampled((versions.size() + stride - 1) / stride);
  parallel_for(sampled.size(), files.threads_for_looking(sampled.size()), [&](size_t i) {
    const FileVersion version = versions[i * stride].value_or(FileVersion());
    if (version.size == 0) return;
    const bool whole = version.size <= (versions.size() <= 16 ? kWhole : 4 * kSpot);
    const size_t size = whole ? version.size : kSpot;
    std::vector<ByteRange> spots(whole ? 1 : 4);
    for (uint64_t spot = 0; spot < spots.size(); ++spot)
      spots[spot] = {(version.size - size) * spot / 3, size};
    std::string bytes(spots.size() * size, '\0');
    files.inputs()[i * stride]->open_ranges(version)->read(spots, bytes.data());
    for (size_t at = 0; at < bytes.size(); at += size)
      sampled[i] += concat(fingerprint(std::string_view(bytes).substr(at, size)), ' ');
  });
  std::string seen;
  for (size_t file = 0; file < versions.size(); ++file) {
    seen += concat(versions[file].value_or(FileVersion()).size, ' ');
    if (file % stride == 0) seen += sampled[file / stride];
  }
  return fingerprint(seen);
}

std::optional<uint64_t> fingerprint_tokenizers(const SchemaData& schema, bool packs) {
  std::string all;
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    if (!is_tokenized(schema.fields[i])) continue;
    const TokenOptions& options = schema.fields[i].tokens;
    all += concat(Tokenizer::of(*schema.tables[i][0]).fingerprint(), ' ');
    if (packs) all += concat(int{options.special}, int{options.eos.has_value()});
  }
  return all.empty() ? std::nullopt : std::optional(fingerprint(all));
}

// Adds the options that choose rows, if they are set. Large numbers are written as strings, since
// many JSON readers lose the low digits of a 64-bit number.
void add_selection(Json& options, const Identity& identity) {
  if (const std::optional<Split>& split = identity.options.split) {
    options["split"] = concat(shortest(split->start), " to ", shortest(split->stop));
    if (identity.options.split_seed)
      options["split_seed"] = std::to_string(*identity.options.split_seed);
  }
  const RowChoice& choice = identity.options.choice;
  if (RowJudge::is_needed(choice)) options["chosen_by"] = std::to_string(identity.values);
  if (choice.limit) options["limit"] = std::to_string(*choice.limit);
  if (choice.pack) options["pack"] = *choice.pack;
  if (choice.pack_whole) options["pack_whole"] = true;
  if (identity.tokenizers) options["tokenizer"] = std::to_string(*identity.tokenizers);
  if (!choice.sample.empty()) {
    std::string shares;
    for (const Sampling& sampling : choice.sample)
      shares += concat(shares.empty() ? "" : " ", shortest(sampling.share));
    options["sample"] = choice.sample.size() == 1 ? shares : std::to_string(fingerprint(shares));
    options["seed"] = std::to_string(identity.options.seed);
  }
  const auto& [sources, rows] = identity.mixture;
  if (sources.empty()) return;
  std::string mix = rows ? concat(*rows, " rows:") : "";
  for (const auto& [files, share] : sources) mix += concat(' ', shortest(share), '/', files);
  options["mix"] = std::to_string(fingerprint(mix));
}

// The options that must be the same to resume.
Json order_options(const Identity& identity, ShuffleSizes sizes) {
  Json options = {{"shuffle", identity.options.shuffle}};
  if (identity.options.shuffle) {
    options["seed"] = std::to_string(identity.options.seed);
    options["shuffle_block"] = sizes.block;
    options["shuffle_window"] = sizes.window;
  }
  add_selection(options, identity);
  return options;
}

Stage stage_of(const ReadOptions& options, uint64_t done) {
  return {options.shard.value_or(Shard()).world, options.batch_size, options.drop_remainder, done};
}

// nlohmann::json sorts its keys, so the checksum does not depend on their order.
uint32_t checksum(nlohmann::json state) {
  state.erase("checksum");
  return static_cast<uint32_t>(fingerprint(state.dump()));
}

[[noreturn]] void refuse(std::string_view problem) {
  throw std::invalid_argument(concat("cannot resume: ", problem));
}

const Json& member(const Json& json, const std::string& key) {
  if (!json.contains(key))
    refuse(concat("this is not a rowcast reader's state: it has no \"", key, '"'));
  return json[key];
}

uint64_t count(const Json& json, const std::string& key, uint64_t least = 0,
               uint64_t most = UINT64_MAX >> 2) {
  const Json& value = member(json, key);
  if (!value.is_number_unsigned() || value < least || value > most)
    refuse(concat("the state is damaged: \"", key, "\" is not a count"));
  return value.get<uint64_t>();
}

Json write_stage(const Stage& stage) {
  return {{"batch", stage.done},
          {"world", stage.world},
          {"batch_size", stage.batch_size},
          {"drop_remainder", stage.drop_remainder}};
}

Stage read_stage(const Json& json) {
  Stage stage{count(json, "world", 1, UINT32_MAX), count(json, "batch_size", 1, INT32_MAX),
              member(json, "drop_remainder") == true};
  stage.done = count(json, "batch", 0, (UINT64_MAX >> 2) / stage.batch_size);
  return stage;
}

// Version 1 had a state for each rank, which named its shard and its policy for errors.
Json upgraded(Json state) {
  const Json old = member(state, "options");
  const Json& shard = member(old, "shard");
  const std::string text = shard.is_string() ? shard.get<std::string>() : "";
  const size_t of = text.find(" of ");
  state["world"] =
      of == std::string::npos ? Json(1U) : Json::parse(text.substr(of + 4), nullptr, false);
  for (const char* key : {"batch_size", "drop_remainder"}) state[key] = member(old, key);
  state["order"] = 1U;
  state["options"] = {{"shuffle", member(old, "shuffle")}};
  if (old["shuffle"] == true) {
    state["options"].update({{"seed", member(old, "seed")},
                             {"shuffle_block", Sizes().shuffle_block},
                             {"shuffle_window", Sizes().window}});
  }
  return state;
}

Json parse_state(std::string_view text) {
  const auto is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth < 4; };
  Json state = text.size() <= kLargestState ? Json::parse(text, is_shallow, false) : Json();
  const uint64_t version = count(state, "version", 1);
  if (version > kVersion) {
    refuse(concat("the state has version ", version, ", and this release reads up to version ",
                  kVersion, "; upgrade rowcast"));
  }
  if (version == 1 && !state.contains("checksum")) return upgraded(std::move(state));
  if (member(state, "checksum") != checksum(state))
    refuse("the state is damaged or was edited: its checksum does not match");
  return state;
}

void list_differences(const Json& saved, const Json& now, std::vector<std::string>& differences) {
  Json either = now;
  if (saved.is_object()) either.update(saved);
  const auto shown_in = [](const Json& options, const std::string& key) {
    return options.contains(key) ? printable(clip(options[key].dump(), 40)) : "None";
  };
  for (const auto& option : either.items()) {
    const std::string& key = option.key();
    if (shown_in(saved, key) == shown_in(now, key)) continue;
    differences.push_back(key == "mix" || key == "tokenizer" ? "another " + key
                          : key == "chosen_by"
                              ? std::string(kOtherChoice)
                              : concat(printable(clip(key, 40)), '=', shown_in(saved, key),
                                       " (now ", shown_in(now, key), ')'));
  }
}

}  // namespace

Identity Identity::of(const FileSet& files, const FileVersions& versions,
                      const ReadOptions& options, const Mixture& mixture) {
  return {fingerprint_files(files, versions),
          fingerprint_of(*files.schema()),
          options,
          mixture,
          files.judge() != nullptr ? files.judge()->fingerprint() : 0,
          fingerprint_tokenizers(*files.schema(), options.choice.pack.has_value())};
}

uint64_t Identity::options_fingerprint() const {
  constexpr std::array<std::string_view, 3> kPolicies = {"raise", "skip", "mask"};
  Json written = {
      {"batch_size", options.batch_size},
      {"shuffle", options.shuffle},
      {"seed", std::to_string(options.shuffle ? options.seed : 0)},
      {"shard", options.shard ? concat(options.shard->rank, " of ", options.shard->world) : "none"},
      {"drop_remainder", options.drop_remainder},
      {"on_error", kPolicies.at(static_cast<size_t>(options.on_error))}};
  // Write newer options only if they are set, so that older checkpoints still match.
  if (options.shuffle && options.shuffle_block != 0)
    written["shuffle_block"] = options.shuffle_block;
  if (options.shuffle && options.shuffle_window != 0)
    written["shuffle_window"] = options.shuffle_window;
  add_selection(written, *this);
  return fingerprint(written.dump());
}

uint32_t fingerprint_framing(FileSet& files, const FileVersions& versions) {
  const size_t stride = sampling_stride(versions);
  std::vector<std::string> found((versions.size() + stride - 1) / stride);
  parallel_for(found.size(), files.threads_for_looking(found.size()), [&](size_t i) {
    // A pipe cannot be read again, so only the same schema is known to frame it alike.
    found[i] = versions[i * stride] ? files.describe_framing(i * stride, *versions[i * stride])
                                    : outline_of(*files.schema());
  });
  std::string all;
  for (const std::string& one : found) all += one;
  return static_cast<uint32_t>(fingerprint(all));
}

std::string write_state(const EpochPosition& place, const Identity& identity, uint32_t framing,
                        ShuffleSizes sizes, const IndexSums& sums) {
  const FilePosition& stream = place.position.stream;
  Json state = {{"version", kVersion}, {"epoch", place.epoch}};
  state.update(write_stage(stage_of(identity.options, place.position.batch)));
  state.update({{"file", stream.file},
                {"offset", stream.text.offset},
                {"line", stream.text.line},
                {"files", std::to_string(identity.files)},
                {"schema", std::to_string(identity.schema)},
                {"framing", framing},
                {"options", order_options(identity, sizes)}});
  for (const Stage& stage : place.earlier) state["earlier"].push_back(write_stage(stage));
  if (place.has_first_order) state["order"] = 1;
  if (sums.blocks) state["blocks"] = *sums.blocks;
  if (sums.text) state["text"] = *sums.text;
  state["checksum"] = checksum(state);
  return state.dump();
}

std::optional<uint64_t> files_of_state(std::string_view text) {
  const Json files = member(parse_state(text), "files");
  const std::string digits = files.is_string() ? files.get<std::string>() : "";
  uint64_t number = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return parsed.ec == std::errc() ? std::optional(number) : std::nullopt;
}

LoadedState read_state(std::string_view text, const Identity& identity,
                       const std::function<uint32_t()>& framing,
                       const std::function<ShuffleSizes(bool)>& sizes) {
  const Json state = parse_state(text);
  const Stage last = read_stage(state);
  LoadedState loaded{
      {.epoch = count(state, "epoch", 0, UINT64_MAX),
       .position = {last.done,
                    {count(state, "file"), {count(state, "offset"), count(state, "line")}}},
       .has_first_order = state.contains("order")},
      member(state, "schema") != std::to_string(identity.schema)};
  EpochPosition& place = loaded.place;
  if (state.contains("blocks")) loaded.sums.blocks = count(state, "blocks", 0, UINT32_MAX);
  if (state.contains("text")) loaded.sums.text = count(state, "text", 0, UINT32_MAX);

  std::vector<std::string> differences;
  const bool same_files = member(state, "files") == std::to_string(identity.files);
  if (!same_files) {
    differences.emplace_back("other files");
    // Other filters can rule out other files, so name them too.
    Json own = Json::object();
    add_selection(own, identity);
    const Json& saved = member(state, "options");
    if (saved.is_object() && saved.value("chosen_by", Json()) != own.value("chosen_by", Json()))
      differences.emplace_back(kOtherChoice);
  } else if (loaded.has_other_schema &&
             (!state.contains("framing") || state["framing"] != framing())) {
    differences.emplace_back(state.contains("framing") ? "another schema, which finds other records"
                                                       : "another schema");
  }
  if (same_files) {
    const ShuffleSizes now =
        identity.options.shuffle ? sizes(place.has_first_order) : ShuffleSizes();
    list_differences(member(state, "options"), order_options(identity, now), differences);
  }
  std::string all;
  for (const std::string& difference : differences)
    all += concat(all.empty() ? "" : ", ", difference);
  if (!all.empty()) refuse("the state was saved with " + all);

  if (state.contains("earlier")) {
    for (const Json& stage : state["earlier"]) place.earlier.push_back(read_stage(stage));
  }
  if (last != stage_of(identity.options, last.done)) {
    if (last.done != 0) place.earlier.push_back(last);
    place.position.batch = 0;
  }
  return loaded;
}

}  // namespace rowcast
