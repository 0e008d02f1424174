#include "rowcast/c_api.h"

#include "column/arrow.h"
#include "decode/lines.h"
#include "infer/table.h"
#include "schema/require.h"

struct rowcast_error {
  int code = 0;
  std::string message;
  uint64_t line = 0;
  int64_t column = -1;
};

struct rowcast_decoder {
  rowcast_decoder(const rowcast::Schema& schema, rowcast::OnError on_error)
      : lines(schema, on_error, rowcast::Trust::request), type(decode({}), false) {}

  [[nodiscard]] rowcast::ColumnData decode(std::span<const std::string_view> records) const {
    return rowcast::table_of(lines.decode(records, nullptr), *lines.plan.schema);
  }

  rowcast::LineDecoder lines;
  rowcast::ArrowType type;
};

namespace rowcast {
namespace {

// A static error, since allocating one might fail too.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): so short a string allocates nothing.
rowcast_error no_memory{ROWCAST_NO_MEMORY, "out of memory"};

template <class Work>
rowcast_error* error_from(Work work) noexcept {
  try {
    try {
      work();
      return nullptr;
    } catch (const DecodeError& error) {
      const BadRecord& bad = error.record();
      return new rowcast_error{ROWCAST_BAD_LINE, bad.message, bad.line,
                               bad.column ? int64_t{*bad.column} : -1};
    } catch (const std::invalid_argument& error) {
      return new rowcast_error{ROWCAST_BAD_ARGUMENT, error.what()};
    } catch (const std::bad_alloc&) {
      return &no_memory;
    } catch (const std::exception& error) {
      return new rowcast_error{ROWCAST_INTERNAL, error.what()};
    }
  } catch (...) {
    return &no_memory;
  }
}

}  // namespace
}  // namespace rowcast

int rowcast_c_api_version() { return ROWCAST_C_API_VERSION; }

rowcast_error* rowcast_decoder_new(const char* schema_json, size_t size, int on_error,
                                   rowcast_decoder** out) {
  using namespace rowcast;
  return error_from([&] {
    require(schema_json != nullptr && out != nullptr, "schema_json and out cannot be NULL");
    require(on_error == ROWCAST_RAISE || on_error == ROWCAST_MASK,
            "on_error must be ROWCAST_RAISE or ROWCAST_MASK");
    *out = new rowcast_decoder(Schema::from_json({schema_json, size}),
                               on_error == ROWCAST_MASK ? OnError::mask : OnError::raise);
  });
}

void rowcast_decoder_free(rowcast_decoder* decoder) { delete decoder; }

rowcast_error* rowcast_decoder_schema(const rowcast_decoder* decoder, ArrowSchema* out) {
  using namespace rowcast;
  return error_from([&] {
    require(decoder != nullptr && out != nullptr, "decoder and out cannot be NULL");
    *out = export_type(decoder->type);
  });
}

rowcast_error* rowcast_decode(const rowcast_decoder* decoder, const char* const* lines,
                              const size_t* sizes, size_t count, ArrowArray* out) {
  using namespace rowcast;
  return error_from([&] {
    require(decoder != nullptr && out != nullptr, "decoder and out cannot be NULL");
    require(count == 0 || (lines != nullptr && sizes != nullptr), "lines and sizes cannot be NULL");
    decoder->lines.check_count(count);
    std::vector<std::string_view> records(count, "");
    for (size_t i = 0; i < count; ++i) {
      if (sizes[i] == 0) continue;
      require(lines[i] != nullptr, "a line that has bytes cannot be NULL");
      records[i] = {lines[i], sizes[i]};
    }
    *out = export_array(decoder->decode(records), decoder->type);
  });
}

int rowcast_error_code(const rowcast_error* error) { return error->code; }
const char* rowcast_error_message(const rowcast_error* error) { return error->message.c_str(); }
uint64_t rowcast_error_line(const rowcast_error* error) { return error->line; }
int64_t rowcast_error_column(const rowcast_error* error) { return error->column; }

void rowcast_error_free(rowcast_error* error) {
  if (error != &rowcast::no_memory) delete error;
}
