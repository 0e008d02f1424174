// Which of the files that a folder, a glob or an archive holds are read.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace rowcast {

/// Why a file is not read. Stored addresses hold these numbers, so they must not change.
enum class LeftOut : uint8_t {
  no,
  sidecar,     ///< It is named like documentation or metadata, such as a README.
  underscore,  ///< Its name starts with _.
  duplicate,   ///< It is read under another name, or a later file of the same name replaces it.
  broken_link,
  marker,  ///< It is hidden or a tool's own file, such as _SUCCESS. No warning is given.
};

/// Whether a listed file is read, and if not, why.
struct Standing {
  LeftOut left_out = LeftOut::no;
  /// Whether it is one of the *earlier files*: those that the release with state version 2 would
  /// read. An epoch that began on those files must finish on them.
  bool was_read = true;

  [[nodiscard]] bool is_read() const { return left_out == LeftOut::no; }
  /// The standing that this becomes inside a folder or an archive whose standing is `outer`.
  [[nodiscard]] Standing within(Standing outer) const;
  bool operator==(const Standing&) const = default;
};

struct Listed {
  std::string path;
  std::string target;  ///< Equal for two names of one file. Empty if it is not known.
  bool is_linked = false;
  Standing standing;
};

/// The standing of a name that was found in a folder or an archive.
Standing standing_of(std::string_view name, bool is_folder);
/// The standing of a name that a wildcard matched. A pattern that spells out a leading . or _ asks
/// for such names.
Standing standing_of(std::string_view name, bool is_folder, std::string_view pattern);
/// The standing of a file at this path in an archive.
Standing standing_in_archive(std::string_view path);

/// Keeps one name for each target: the first that is not a link, or else the first.
void leave_out_duplicates(std::span<Listed* const> files);

/// Whether the path's last component matches one of the patterns, ignoring case. The patterns must
/// be NUL-terminated.
bool is_named_like(std::string_view path, std::initializer_list<std::string_view> patterns);

}  // namespace rowcast
