#include "support.h"

#include <zlib.h>
#include <zstd.h>

#include <stdexcept>

#include "base/text.h"
#include "decode/kernels.h"
#include "oracle.h"
#include "rowcast/decode.h"
#include "schema/dtype.h"

namespace rowcast::testing {
namespace {

std::optional<size_t> only_choice;

class MemoryInput : public Input,
                    public RangeReader,
                    public std::enable_shared_from_this<MemoryInput> {
 public:
  explicit MemoryInput(std::string bytes) : Input("memory"), bytes_(std::move(bytes)) {}

  std::optional<FileVersion> version() override { return FileVersion{bytes_.size()}; }
  std::shared_ptr<RangeReader> open_ranges(const FileVersion&) override {
    return shared_from_this();
  }
  void read(std::span<const ByteRange> ranges, char* to) override {
    for (const auto& [offset, size] : ranges) {
      if (offset + size > bytes_.size()) throw_changed(name());
      to += bytes_.copy(to, size, offset);
    }
  }

 private:
  std::string bytes_;
};

struct Trickle : ByteSource {
  size_t read(char* to, size_t size) override {
    const size_t count = bytes.copy(to, std::min(size, step), at);
    at += count;
    return count;
  }

  std::string bytes;
  size_t step = 0;
  size_t at = 0;
};

}  // namespace

void expect(bool holds, std::string_view what, std::string_view text) {
  if (!holds) throw std::logic_error(concat(what, " on ", simd_target(), ": ", printable(text)));
}

uint8_t take_byte(std::string_view& input) {
  const uint8_t byte = input.empty() ? 0 : input[0];
  input.remove_prefix(input.empty() ? 0 : 1);
  return byte;
}

std::string element_of(const Batch& batch, size_t output, size_t index) {
  const DType dtype = (*batch.outputs)[output].dtype;
  const void* data = batch.arrays[output].data.get();
  if (is_string(dtype)) return std::string(static_cast<const std::string_view*>(data)[index]);
  return {static_cast<const char*>(data) + index * size_of(dtype), size_of(dtype)};
}

std::string dump(const Batch& batch) {
  std::string text = concat(batch.rows);
  for (size_t i = 0; i < batch.arrays.size(); ++i) {
    text += concat('|', (*batch.outputs)[i].name, ':', name_of((*batch.outputs)[i].dtype));
    for (size_t at = 0; at < batch.arrays[i].size; ++at)
      text += concat(',', element_of(batch, i, at));
    const Output& output = (*batch.outputs)[i];
    const Array& array = batch.arrays[i];
    if (output.ragged)
      text.append(reinterpret_cast<const char*>(array.row_splits.get()),
                  sizeof(int64_t) + batch.rows * row_bytes(output));
    if (output.index_dtype && array.size != 0)
      text.append(static_cast<const char*>(array.indices.get()),
                  array.size * size_of(*output.index_dtype));
  }
  return text;
}

std::string outcome(const std::function<std::string()>& work) {
  try {
    return work();
  } catch (const DecodeError& error) {
    expect(oracle_is_utf8(error.what()), "a message is not UTF-8");
    return error.what();
  } catch (const FileError& error) {
    return error.what();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
}

void try_only(std::optional<size_t> choice) { only_choice = choice; }

bool is_tried(size_t way, size_t ways) { return !only_choice || *only_choice % ways == way; }

void on_every_target(const std::function<void()>& work) {
  const std::unique_ptr<const Kernels, void (*)(const Kernels*)> restore(active_kernels(),
                                                                         activate_kernels);
  const auto all = available_kernels();
  for (size_t i = 0; i < all.size(); ++i) {
    if (!is_tried(i, all.size())) continue;
    activate_kernels(all[i]);
    work();
  }
}

std::shared_ptr<Input> memory_input(std::string bytes) {
  return std::make_shared<MemoryInput>(std::move(bytes));
}

std::shared_ptr<Input> object_input(std::string bytes) {
  const auto held = std::make_shared<const std::string>(std::move(bytes));
  return foreign_input("memory", {[held] { return FileVersion{held->size()}; },
                                  [held](uint64_t offset, char* to, size_t size) {
                                    return held->copy(to, std::min<size_t>(size, 100), offset);
                                  }});
}

std::shared_ptr<Input> pipe_input(std::string bytes, size_t step) {
  return stream_input("memory", false, [bytes = std::move(bytes), step] {
    auto source = std::make_unique<Trickle>();
    source->bytes = bytes;
    source->step = step;
    return source;
  });
}

Sizes tiny_sizes(size_t block) {
  return {.read_block = block,
          .index_block = 8,
          .index_block_rows = 3,
          .index_segment = 8 * block,
          .index_lead = block,
          .span = 20,
          .shuffle_block = 8,
          .window = 400,
          .large_shuffle_block = 20,
          .large_window = 4000};
}

std::string gzip(std::string_view text) { return gzip_in_blocks(text, text.size()); }

std::string gzip_in_blocks(std::string_view text, size_t step) {
  std::string source(text);
  std::string packed(12 * text.size() + 1024, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(source.data()),
                  .next_out = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_out = static_cast<uInt>(packed.size())};
  deflateInit2(&stream, 6, Z_DEFLATED, 16 + MAX_WBITS, 1, Z_DEFAULT_STRATEGY);
  for (size_t at = 0; at < text.size(); at += step) {
    stream.avail_in = std::min(step, text.size() - at);
    deflate(&stream, Z_BLOCK);
  }
  expect(deflate(&stream, Z_FINISH) == Z_STREAM_END, "deflate failed");
  deflateEnd(&stream);
  return packed.substr(0, stream.total_out);
}

std::string zstd(std::string_view text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  return packed.substr(0, ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
}

}  // namespace rowcast::testing
