// Object stores and web servers, reached through a callback that Python provides.
//
// An *address* is a URL, a NUL, and the key under which Python keeps that URL's storage options.
// The credentials in those options therefore never reach C++.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/input.h"
#include "io/listing.h"

namespace rowcast {

/// `request` is a verb and its arguments, separated by NULs. On success the callback passes its
/// answer to `give`, and returns 0. On failure it gives null and then a message, and returns an
/// errno: EAGAIN if a retry may help, or ESTALE if the file has changed. EAGAIN's message may be
/// followed by a NUL and the seconds to wait. python/rowcast/_remote/__init__.py implements it.
using StoreCall = int (*)(const char* request, size_t size,
                          void (*give)(void* sink, const char* bytes, size_t size), void* sink);

/// Installs the callback. Null removes it.
void lend_stores(StoreCall call);

bool is_url(std::string_view path);
inline std::string url_of(const std::string& address) {
  return address.substr(0, address.find('\0'));
}

/// The URL for messages. It hides the password, and the query, which may hold a signature.
std::string shown_url(const std::string& address);

// These four retry after transient errors, and then throw FileError.
/// The files that a URL, glob or folder names, in order.
std::vector<FoundFile> find_remote(const std::string& address);
FileVersion remote_version(const std::string& address);
void upload(const std::string& path, const std::string& address);
/// Call this from an IoTask; the other three start their own. `is_checked` says that the caller has
/// called RangeReader::rely_on_checksums.
void fetch(const std::string& address, const FileVersion& version, ByteRange range, bool is_checked,
           char* to);

std::shared_ptr<Input> remote_input(std::string address);
Inputs remote_inputs(const std::string& address);

}  // namespace rowcast
