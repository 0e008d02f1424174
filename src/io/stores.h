// Object stores and web servers, through a call that Python lends.
//
// An *address* is a URL, and then a NUL and the key under which Python keeps its options. So no
// secret ever gets here.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/input.h"
#include "io/listing.h"

namespace rowcast {

/// `request` is a verb and its arguments, between NULs. It answers by calling `give`, and returns
/// 0; or gives null and a message, and returns an errno: EAGAIN if another try may help, ESTALE if
/// the file has changed. After EAGAIN's message may come a NUL and the seconds to wait.
/// python/rowcast/_remote/__init__.py is the other side.
using StoreCall = int (*)(const char* request, size_t size,
                          void (*give)(void* sink, const char* bytes, size_t size), void* sink);

/// Null takes it back.
void lend_stores(StoreCall call);

bool is_url(std::string_view path);
inline std::string url_of(const std::string& address) {
  return address.substr(0, address.find('\0'));
}

/// Without its password and its query, which may be a signature.
std::string shown_url(const std::string& address);

// These try again after passing errors, and then throw FileError.
/// The files that a URL, glob or folder names, in order.
std::vector<FoundFile> find_remote(const std::string& address);
FileVersion remote_version(const std::string& address);
void upload(const std::string& path, const std::string& address);
/// For an IoTask: the others start their own. `is_checked` is RangeReader::rely_on_checksums.
void fetch(const std::string& address, const FileVersion& version, ByteRange range, bool is_checked,
           char* to);

std::shared_ptr<Input> remote_input(std::string address);
Inputs remote_inputs(const std::string& address);

}  // namespace rowcast
