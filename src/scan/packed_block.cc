#include "scan/packed_block.h"

#include <algorithm>
#include <numeric>

#include "decode/errors/report.h"
#include "schema/dtype.h"
#include "schema/require.h"
#include "tokens/tokenizer.h"

namespace rowcast {
namespace {

// A flag on the first id of each Packing::Stretch, and of the padding. Position ids restart there.
constexpr uint32_t kStartsStretch = kMostTokenIds;

bool holds_documents(const Field& field) {
  if (is_tokenized(field)) return true;
  return field.list && !field.list->pairs && field.outer_lists.empty() &&
         std::holds_alternative<Column>(field.columns) && !is_float(field.dtype) &&
         !is_string(field.dtype);
}

}  // namespace

size_t packed_field(const SchemaData& schema, const RowChoice& choice) {
  const auto found = std::ranges::find_if(schema.fields, holds_documents);
  require(found != schema.fields.end(),
          "pack needs a Tokens, a Chat, or a List of integers, such as "
          R"(List(Number("input_ids", "int64")))");
  require(!(found->list ? found->list->length : found->tokens.length), "pack takes all of field ",
          shown(found->name), ", so leave out its length");
  const std::vector<std::string> judged = names_in(choice);
  for (const Field& other : schema.fields) {
    require(&other == &*found || std::ranges::count(judged, other.name) != 0,
            "a packed row holds several documents, so it has no place for field ",
            shown(other.name), "; leave it out of the schema");
  }
  return found - schema.fields.begin();
}

Outputs packed_outputs(uint32_t width) {
  std::vector<Output> outputs;
  for (const std::string_view name : {{"input_ids"}, kLabelsName, {"position_ids"}})
    outputs.push_back({std::string(name), DType::int64, {width}});
  return std::make_shared<const std::vector<Output>>(std::move(outputs));
}

PackedBlock::PackedBlock(const FileSet& files, const Chunk& chunk)
    : width_(files.options().rows.choice.pack.value()),
      packing_(decode(files, chunk), width_, files.options().rows.choice.pack_whole) {}

std::vector<uint32_t> PackedBlock::decode(const FileSet& files, const Chunk& chunk) {
  const FileLayout& file = chunk.file(0);
  const OnError on_error = files.options().on_error;
  const size_t count = chunk.records.size();
  const size_t field = packed_field(*files.schema(), files.options().rows.choice);
  pad_ = files.schema()->fields[field].tokens.pad;

  Engine engine;
  BatchBuilder builder(file.plan->outputs, OnError::skip);
  builder.reserve(count);
  Destination to = builder.destination(0);
  // Few texts have more than an id for each two bytes.
  to.level(field, 1).values.reserve(chunk.bytes / 2 * sizeof(int64_t));
  const Piece all = Piece::whole({std::shared_ptr<void>(), &chunk}, 0);
  errors_.empty_rows = all.empty_rows;
  decode_pieces(engine, {&all, 1}, on_error, to, nullptr,
                [&](size_t /*row*/) -> ErrorReport& { return errors_; });
  if (on_error == OnError::raise && errors_.count != 0) throw DecodeError(errors_.examples[0]);
  // Bad rows are not removed. They become documents with no tokens.
  const std::vector<size_t> bad_rows = std::exchange(to.bad_rows, {});
  builder.absorb(to);
  const ColumnBatch batch = std::move(builder).finish(count);

  lists_ = batch.columns[field];
  const int64_t* const offsets = lists_.offsets();
  std::vector<uint32_t> lengths(count);
  ids_.resize(offsets[count]);
  with_elements(lists_, [&]<class Elements>(Elements ids) {
    if constexpr (std::is_integral_v<ElementOf<Elements>>) {
      for (size_t row = 0; row < count; ++row) {
        if (std::ranges::binary_search(bad_rows, row)) continue;
        uint64_t bits = 0;
        for (int64_t i = offsets[row]; i < offsets[row + 1]; ++i) {
          const auto id = static_cast<uint64_t>(+ids[i]);
          bits |= id;
          ids_[i] = static_cast<uint32_t>(id);
        }
        if (bits < kMostTokenIds) {
          lengths[row] = static_cast<uint32_t>(offsets[row + 1] - offsets[row]);
          continue;
        }
        BadRecord error =
            record_error({file.name, chunk.line_of(row)}, "not a token id",
                         "pack expected ids from 0 to 2**30 - 1", chunk.records.text[row]);
        if (on_error == OnError::raise) throw DecodeError(std::move(error));
        add_error(errors_, std::move(error));
      }
    }
  });
  lists_.children.clear();
  if (files.schema()->fields[field].kind == Field::Kind::chat) {
    const std::span<const int64_t> labels = batch.columns.back().leaves().as<int64_t>();
    for (size_t i = 0; i < labels.size(); ++i) ids_[i] |= labels[i] < 0 ? kUnlabelled : 0;
  }
  return lengths;
}

void PackedBlock::write_row(size_t row, uint32_t* out) const {
  uint32_t* const end = out + width_;
  for (const auto& [document, first, count] : packing_.row(row)) {
    std::copy_n(&ids_[lists_.offsets()[document] + first], count, out);
    // A stretch's first token gets no label, since nothing before it in the row could predict it.
    *std::exchange(out, out + count) |= kStartsStretch | kUnlabelled;
  }
  std::fill(out, end, pad_ | kUnlabelled);
  if (out != end) *out |= kStartsStretch;
}

void unpack_rows(std::span<const Piece> pieces, Destination& to, const ReportOf& report_of) {
  size_t row = to.first_row;
  for (const Piece& piece : pieces) {
    const Chunk& chunk = *piece.chunk;
    for (size_t i = piece.first; i < piece.first + piece.count; ++i, ++row) {
      const std::string_view bytes = chunk.records.text[chunk.order.empty() ? i : chunk.order[i]];
      const std::span ids(reinterpret_cast<const uint32_t*>(bytes.data()),
                          bytes.size() / sizeof(uint32_t));
      const auto place = [&](size_t output) {
        return reinterpret_cast<int64_t*>(to.rows[output]) + row * ids.size();
      };
      std::ranges::transform(ids, place(0), [](uint32_t id) { return id % kMostTokenIds; });
      std::ranges::transform(ids, place(1), [](uint32_t id) { return label_of(id); });
      for (auto start = ids.begin(); start != ids.end();) {
        const auto end = std::find_if(start + 1, ids.end(),
                                      [](uint32_t id) { return (id & kStartsStretch) != 0; });
        std::iota(place(2) + (start - ids.begin()), place(2) + (end - ids.begin()), int64_t{0});
        start = end;
      }
      if (const auto found = chunk.reports.find(bytes.data()); found != chunk.reports.end())
        merge_errors(report_of(row), found->second);
    }
  }
}

}  // namespace rowcast
