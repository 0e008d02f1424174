#include "decode/lines.h"

#include <stdexcept>

#include "base/text.h"
#include "decode/errors/explain.h"
#include "rowcast/decode.h"
#include "schema/dtype.h"

namespace rowcast {

void decode_lines(const Plan& plan, std::span<const std::string_view> records, OnError on_error,
                  size_t first_row, Destination& to, ErrorReport* errors) {
  thread_local Engine engine;
  const size_t known = to.bad_rows.size();
  engine.decode(plan, records, on_error, first_row, to);
  if (on_error != OnError::raise && errors == nullptr) return;
  for (const size_t row : std::span(to.bad_rows).subspan(known)) {
    BadRecord bad = explain(plan, records[row - first_row], {.line = row + 1});
    if (on_error == OnError::raise) throw DecodeError(std::move(bad));
    add_error(*errors, std::move(bad));
  }
}

Batch decode_batch(const Plan& plan, const Outputs& outputs,
                   std::span<const std::string_view> records, OnError on_error,
                   ErrorReport* errors) {
  BatchBuilder builder(outputs, on_error, records.size());
  Destination to{.rows = builder.rows(), .batch_rows = records.size()};
  decode_lines(plan, records, on_error, 0, to, errors);
  builder.absorb(to);
  return std::move(builder).finish(records.size());
}

struct Decoder::State {
  State(const std::shared_ptr<const SchemaData>& schema, OnError policy)
      : plan(schema, shape_of_lines(*schema)),
        on_error(policy),
        outputs(outputs_of(plan, policy)) {}

  Plan plan;
  OnError on_error;
  Outputs outputs;
};

Decoder::Decoder(const Schema& schema, OnError on_error)
    : state_(std::make_shared<State>(SchemaData::of(schema), on_error)) {}

const std::vector<Output>& Decoder::outputs() const { return *state_->outputs; }

Batch Decoder::decode(std::span<const std::string_view> records, ErrorReport* errors) const {
  return decode_batch(state_->plan, state_->outputs, records, state_->on_error, errors);
}

size_t Decoder::decode_into(std::span<const std::string_view> records,
                            std::span<void* const> buffers, ErrorReport* errors) const {
  const auto& [plan, on_error, outputs] = *state_;
  if (buffers.size() != outputs->size()) {
    throw std::invalid_argument(concat("decode_into needs ", counted(outputs->size(), "buffer")));
  }
  std::vector<char*> rows;
  for (const Output& output : *outputs) {
    if (output.ragged || is_string(output.dtype)) {
      throw std::invalid_argument(
          concat("field ", shown(output.name), " has no fixed size; use decode"));
    }
    rows.push_back(static_cast<char*>(buffers[rows.size()]));
  }
  Destination to{.rows = rows};
  decode_lines(plan, records, on_error, 0, to, errors);
  for (size_t i = 0; i < plan.outputs.size(); ++i) {
    settle_rows(rows[i], row_bytes(plan.outputs[i]), records.size(), to.bad_rows, on_error);
  }
  if (on_error != OnError::mask) return records.size() - to.bad_rows.size();
  write_valid(rows.back(), records.size(), to.bad_rows);
  return records.size();
}

}  // namespace rowcast
