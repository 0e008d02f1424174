#include "reader/state.h"

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "base/text.h"

namespace rowcast {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;

// A few small files are read whole. Otherwise four spots of some of the files tell them apart.
uint64_t fingerprint_files(const FileSet& file_set, const FileVersions& versions) {
  constexpr uint64_t kSpot = 4096;
  constexpr uint64_t kWhole = uint64_t{1} << 20;
  const size_t stride = versions.size() / 256 + 1;
  std::string seen;
  for (size_t file = 0; file < versions.size(); ++file) {
    const uint64_t size = versions[file].value_or(FileVersion()).size;
    seen += concat(size, ' ');
    if (size == 0 || file % stride != 0) continue;
    const bool whole = size <= (versions.size() <= 16 ? kWhole : 4 * kSpot);
    const auto ranges = file_set.inputs()[file]->open_ranges(versions[file].value());
    std::string bytes(whole ? size : kSpot, '\0');
    for (uint64_t spot = 0; spot < (whole ? 1 : 4); ++spot) {
      ranges->read_at((size - bytes.size()) * spot / 3, bytes.size(), bytes.data());
      seen += concat(fingerprint(bytes), ' ');
    }
  }
  return fingerprint(seen);
}

// Strings, since many JSON readers lose the low digits of a 64-bit number.
Json write_options(const ReadOptions& options) {
  constexpr std::array<std::string_view, 3> kPolicies = {"raise", "skip", "mask"};
  Json written = {
      {"batch_size", options.batch_size},
      {"shuffle", options.shuffle},
      {"seed", std::to_string(options.shuffle ? options.seed : 0)},
      {"shard", options.shard ? concat(options.shard->rank, " of ", options.shard->world) : "none"},
      {"drop_remainder", options.drop_remainder},
      {"on_error", kPolicies.at(static_cast<size_t>(options.on_error))}};
  // Only if they are not the defaults, since checkpoints hold a fingerprint of this text.
  const auto write_size = [&](const char* name, size_t size, size_t usual) {
    if (options.shuffle && size != 0 && size != usual) written[name] = size;
  };
  write_size("shuffle_block", options.shuffle_block, Sizes().shuffle_block);
  write_size("shuffle_window", options.shuffle_window, Sizes().window);
  return written;
}

[[noreturn]] void refuse(std::string_view problem) {
  throw std::invalid_argument(concat("cannot resume: ", problem));
}

const Json& member(const Json& json, const std::string& key) {
  if (!json.contains(key))
    refuse(concat("this is not a rowcast reader's state: it has no \"", key, '"'));
  return json[key];
}

uint64_t count(const Json& json, const std::string& key) {
  const Json& value = member(json, key);
  if (!value.is_number_unsigned() || (key != "epoch" && value.get<uint64_t>() >> 62 != 0)) {
    refuse(concat("the state is damaged: \"", key, "\" is not a count"));
  }
  return value.get<uint64_t>();
}

}  // namespace

Identity Identity::of(const FileSet& file_set, const FileVersions& versions,
                      const ReadOptions& options) {
  return {fingerprint_files(file_set, versions),
          fingerprint(SchemaData::make(*file_set.schema()).to_json()), options};
}

uint64_t Identity::options_fingerprint() const {
  return fingerprint(write_options(options).dump());
}

std::string write_state(const ReaderState& state, const Identity& identity) {
  const StreamPosition& stream = state.position.stream;
  return Json{{"version", kVersion},
              {"epoch", state.epoch},
              {"batch", state.position.batch},
              {"file", stream.file},
              {"offset", stream.text.offset},
              {"line", stream.text.line},
              {"files", std::to_string(identity.files)},
              {"schema", std::to_string(identity.schema)},
              {"options", write_options(identity.options)}}
      .dump();
}

ReaderState read_state(std::string_view text, const Identity& identity) {
  // A state is small, and a bound on its size is one on its depth.
  const Json json = text.size() <= 2048 ? Json::parse(text, nullptr, false) : Json();
  if (const uint64_t version = count(json, "version"); version != kVersion) {
    refuse(concat("the state has version ", version, ", and this release reads version ", kVersion,
                  "; upgrade rowcast"));
  }
  std::string differences;
  const auto differs = [&](const std::string& what) {
    differences += concat(differences.empty() ? "" : ", ", what);
  };
  if (member(json, "files") != std::to_string(identity.files)) differs("other files");
  if (member(json, "schema") != std::to_string(identity.schema)) differs("another schema");
  Json options = {{"shuffle_block", "default"}, {"shuffle_window", "default"}};
  Json saved_options = options;
  options.update(write_options(identity.options));
  if (member(json, "options").is_object()) saved_options.update(json["options"]);
  for (const auto& option : options.items()) {
    const Json& saved = member(saved_options, option.key());
    if (saved != option.value()) {
      differs(concat(option.key(), '=', printable(clip(saved.dump(), 40)), " (now ",
                     option.value().dump(), ')'));
    }
  }
  if (!differences.empty()) refuse("the state was saved with " + differences);
  return {
      count(json, "epoch"),
      {count(json, "batch"), {count(json, "file"), {count(json, "offset"), count(json, "line")}}}};
}

}  // namespace rowcast
