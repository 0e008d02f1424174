// What the tests and the fuzzers' checks share.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "scan/file_set.h"

namespace rowcast::testing {

/// Throws std::logic_error unless it holds.
void expect(bool holds, std::string_view what, std::string_view text = {});
uint8_t take_byte(std::string_view& input);

/// An element as bytes that can be compared.
std::string element_of(const Batch& batch, size_t output, size_t index);
std::string dump(const Batch& batch);
inline std::string dump(const ColumnBatch& batch) { return dump(to_batch(batch)); }
/// What `work` gives, or the message with which it properly refuses.
std::string outcome(const std::function<std::string()>& work);

/// Makes `is_tried` choose one way by this number. A fuzzer covers more by running many inputs one
/// way each than by running few inputs every way.
void try_only(std::optional<size_t> choice);
/// Whether a check should try this one of its `ways`. By default it tries them all.
bool is_tried(size_t way, size_t ways);

/// Runs `work` once with each SIMD target, and once with none, subject to `is_tried`.
void on_every_target(const std::function<void()>& work);

/// Bytes as a file, as a Python file object, and as a pipe that gives `step` at a time.
std::shared_ptr<Input> memory_input(std::string bytes);
std::shared_ptr<Input> object_input(std::string bytes);
std::shared_ptr<Input> pipe_input(std::string bytes, size_t step);

/// Blocks, segments and windows of a few bytes.
Sizes tiny_sizes(size_t block);

std::string gzip(std::string_view text);
/// With a block for each `step` bytes. They end inside bytes, and refer back to each other.
std::string gzip_in_blocks(std::string_view text, size_t step);
std::string zstd(std::string_view text);

}  // namespace rowcast::testing
