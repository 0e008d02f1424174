// Which of the files that a folder, a glob or an archive holds are read.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace rowcast {

/// Why a file is not read. Addresses hold these numbers.
enum class LeftOut : uint8_t {
  no,
  sidecar,     ///< Its name is that of a note on the data.
  underscore,  ///< Its name starts with _.
  duplicate,   ///< It is read under another name, or a later file of its name replaces it.
  broken_link,
  marker,  ///< Its name is one that tools give their own files, so nobody need be told.
};

struct Standing {
  LeftOut left_out = LeftOut::no;
  /// Whether it is one of the *earlier files*, which the release of state version 2 read. An epoch
  /// that was begun on those ends on them.
  bool was_read = true;

  [[nodiscard]] bool is_read() const { return left_out == LeftOut::no; }
  /// Of something in a folder or an archive that stands so.
  [[nodiscard]] Standing within(Standing outer) const;
  bool operator==(const Standing&) const = default;
};

struct Listed {
  std::string path;
  std::string target;  ///< The same for two names of one file. Empty if it is not known.
  bool is_linked = false;
  Standing standing;
};

/// Of a name that was found in a folder or an archive.
Standing standing_of(std::string_view name, bool is_folder);
/// Of a name that a wildcard matched. What the pattern spells out is wanted.
Standing standing_of(std::string_view name, bool is_folder, std::string_view pattern);
/// Of a file at this path in an archive.
Standing standing_in_archive(std::string_view path);

/// Keeps one name for each target: the first that is no link, or else the first.
void leave_out_duplicates(std::span<Listed* const> files);

/// Whether the last name in the path matches one of the patterns, in any case.
bool is_named_like(std::string_view path, std::initializer_list<std::string_view> patterns);

}  // namespace rowcast
