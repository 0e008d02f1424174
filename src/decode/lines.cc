#include "decode/lines.h"

#include <stdexcept>

#include "base/text.h"
#include "decode/errors/explain.h"
#include "decode/errors/report.h"
#include "rowcast/decode.h"
#include "schema/dtype.h"
#include "schema/require.h"

namespace rowcast {
namespace {

// docs/exports.md states these.
constexpr size_t kMostRequestLines = size_t{1} << 20;
constexpr size_t kMostRequestBytes = size_t{64} << 20;
constexpr size_t kMostRequestValues = size_t{64} << 20;

size_t most_lines_of(const std::vector<Output>& outputs) {
  size_t values = 0;
  for (const Output& output : outputs) values += row_elements(output);
  return std::clamp<size_t>(kMostRequestValues / std::max<size_t>(values, 1), 1, kMostRequestLines);
}

void check_request_bytes(std::span<const std::string_view> records) {
  size_t left = kMostRequestBytes;
  for (const std::string_view record : records) {
    require(record.size() <= left,
            "the request has over 64 MiB of text, which is the limit; send fewer or shorter lines");
    left -= record.size();
  }
}

}  // namespace

void decode_lines(const Plan& plan, std::span<const std::string_view> records, OnError on_error,
                  size_t first_row, Destination& to, ErrorReport* errors) {
  thread_local Engine engine;
  const size_t known = to.bad_rows.size();
  try {
    engine.decode(plan, records, on_error, first_row, to);
  } catch (...) {
    engine = Engine();  // Its scratch memory may be huge.
    throw;
  }
  engine.shed_scratch();
  if (errors != nullptr) errors->unlabelled += std::exchange(to.unlabelled, 0);
  if (on_error != OnError::raise && errors == nullptr) return;
  for (const size_t row : std::span(to.bad_rows).subspan(known)) {
    BadRecord bad = explain(plan, records[row - first_row], {.line = row + 1});
    if (on_error == OnError::raise) throw DecodeError(std::move(bad));
    add_error(*errors, std::move(bad));
  }
}

LineDecoder::LineDecoder(const Schema& schema, OnError policy, Trust given)
    : plan(SchemaData::of(schema), shape_of_lines(*SchemaData::of(schema))),
      on_error(policy),
      outputs(outputs_of(plan, policy)),
      trust(given),
      most_lines(most_lines_of(*outputs)) {}

void LineDecoder::check_count(size_t lines) const {
  require(trust == Trust::own || lines <= most_lines, "the request has ", lines,
          " lines, and the limit for this schema is ", most_lines,
          "; send them in smaller batches");
}

ColumnBatch LineDecoder::decode(std::span<const std::string_view> records, ErrorReport* errors,
                                Allocator allocate) const {
  BatchBuilder builder(outputs, on_error);
  Destination to = builder.destination(0);
  if (trust == Trust::request) {
    check_count(records.size());
    check_request_bytes(records);
    to.padded_left = kMostRequestValues;
  }
  to.batch_rows = allocate ? 0 : records.size();
  builder.reserve(records.size(), std::move(allocate));
  decode_lines(plan, records, on_error, 0, to, errors);
  builder.absorb(to);
  return std::move(builder).finish(records.size());
}

struct Decoder::State : LineDecoder {
  using LineDecoder::LineDecoder;
};

Decoder::Decoder(const Schema& schema, OnError on_error)
    : state_(std::make_shared<State>(schema, on_error)) {}

const std::vector<Output>& Decoder::outputs() const { return *state_->outputs; }

Batch Decoder::decode(std::span<const std::string_view> records, ErrorReport* errors) const {
  return to_batch(state_->decode(records, errors));
}

size_t Decoder::decode_into(std::span<const std::string_view> records,
                            std::span<void* const> buffers, ErrorReport* errors) const {
  const Outputs& outputs = state_->outputs;
  if (buffers.size() != outputs->size()) {
    throw std::invalid_argument(concat("decode_into needs ", counted(outputs->size(), "buffer")));
  }

  for (const Output& output : *outputs) {
    if (output.ragged || is_string(output.dtype)) {
      throw std::invalid_argument(
          concat("field ", shown(output.name), " has no fixed size; use decode"));
    }
  }
  const auto lend = [next = buffers.begin()](size_t) mutable {
    return std::shared_ptr<char>(std::shared_ptr<void>(), static_cast<char*>(*next++));
  };
  return state_->decode(records, errors, lend).rows;
}

}  // namespace rowcast
