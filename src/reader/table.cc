#include "reader/table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/cores.h"
#include "base/executor.h"
#include "base/text.h"
#include "decode/convert/text_view.h"
#include "schema/dtype.h"

namespace rowcast {
namespace {

// In the order of DType.
constexpr std::array<const char*, 14> kFormats = {"e", "f", "g", "c", "s", "i",  "l",
                                                  "C", "S", "I", "L", "b", "vu", "vz"};

template <class T>
T* add_buffer(TableColumn& column, size_t place, std::vector<T> values) {
  const auto kept = std::make_shared<std::vector<T>>(std::move(values));
  column.memory.push_back(kept);
  column.buffers.resize(std::max(column.buffers.size(), place + 1));
  column.buffers[place] = kept->data();
  return kept->data();
}

void set_validity(TableColumn& column, std::vector<uint64_t> is_null) {
  for (uint64_t& word : is_null) {
    column.null_count += std::popcount(word);
    word = ~word;
  }
  if (column.null_count != 0) add_buffer(column, 0, std::move(is_null));
}

// Each run of long texts that lie side by side becomes one buffer. An empty cell is missing.
void number_buffers(TableColumn& column, TextView* views, bool has_nulls) {
  std::vector<uint64_t> is_null(column.length / 64 + 1);
  std::vector<int64_t> sizes;
  uint64_t run = 0;
  uint64_t run_end = 0;
  for (size_t first = 0; first < column.length; first += 64) {
    uint64_t empty = 0;
    uint64_t are_long = 0;
    for (size_t i = first; i < std::min(first + 64, column.length); ++i) {
      empty |= uint64_t{views[i].size == 0} << i % 64;
      are_long |= uint64_t{views[i].size > TextView::kLongestInline} << i % 64;
    }
    for (uint64_t left = empty; left != 0; left &= left - 1) {
      if (TextView& view = views[first + std::countr_zero(left)]; view.rest == TextView::kWritten) {
        view.rest = 0;
        empty ^= left & (0 - left);
      }
    }
    is_null[first / 64] = empty;
    for (; are_long != 0; are_long &= are_long - 1) {
      TextView& view = views[first + std::countr_zero(are_long)];
      if (view.rest != run_end || run_end - run > INT32_MAX / 2) {
        run = view.rest;
        column.buffers.push_back(std::bit_cast<const void*>(run));
        sizes.push_back(0);
      }
      run_end = view.rest + view.size;
      sizes.back() = static_cast<int64_t>(run_end - run);
      view.rest = (sizes.size() - 1) | (view.rest - run) << 32;
    }
  }
  // Some readers want a pointer even to no sizes.
  sizes.push_back(0);
  add_buffer(column, column.buffers.size(), std::move(sizes));
  if (has_nulls) set_validity(column, std::move(is_null));
}

TableColumn values_of(const Array& array, DType dtype, bool is_list) {
  TableColumn column{.name = "item",
                     .format = kFormats.at(static_cast<size_t>(dtype)),
                     .length = array.size,
                     .buffers = {nullptr, array.data.get()},
                     .memory = {array.data}};
  if (is_string(dtype)) number_buffers(column, static_cast<TextView*>(array.data.get()), !is_list);
  if (dtype == DType::boolean) {
    uint8_t* bits = add_buffer(column, 1, std::vector<uint8_t>(array.size / 8 + 1));
    for (size_t i = 0; i < array.size; ++i)
      bits[i / 8] |= static_cast<const uint8_t*>(array.data.get())[i] << i % 8;
  }
  return column;
}

void mark_nulls(TableColumn& column, std::span<const uint64_t> nulls, size_t width,
                std::span<const size_t> bad_rows, OnError on_error) {
  if (nulls.empty()) return;
  std::vector<uint64_t> is_null(column.length / 64 + 1);
  auto bad = bad_rows.begin();
  for (uint64_t place : nulls) {
    while (bad != bad_rows.end() && (*bad + 1) * width <= place) ++bad;
    if (bad != bad_rows.end() && *bad * width <= place) continue;
    if (on_error == OnError::skip) place -= (bad - bad_rows.begin()) * width;
    is_null[place / 64] |= uint64_t{1} << place % 64;
  }
  set_validity(column, std::move(is_null));
}

TableColumn list_of(TableColumn items, std::string format, size_t length) {
  return {.name = "item",
          .format = std::move(format),
          .length = length,
          .buffers = {nullptr},
          .children = {std::make_shared<const TableColumn>(std::move(items))}};
}

using TableColumns = std::vector<std::shared_ptr<const TableColumn>>;

// A ragged list of several columns gives one for each.
TableColumns columns_of(const Batch& batch, size_t index, const Remarks& remarks,
                        OnError on_error) {
  const Output& output = (*batch.outputs)[index];
  const Array& array = batch.arrays[index];
  TableColumn column = values_of(array, output.dtype, output.ragged);
  if (index < remarks.nulls.size())
    mark_nulls(column, remarks.nulls[index], row_elements(output), remarks.bad_rows, on_error);
  if (!output.ragged) {
    for (size_t at = output.dims.size(); at-- != 0;) {
      const size_t length = column.length / output.dims[at];
      column = list_of(std::move(column), concat("+w:", output.dims[at]), length);
    }
    column.name = output.name;
    return {std::make_shared<const TableColumn>(std::move(column))};
  }
  if (output.index_dtype) {
    TableColumn indices = values_of({array.indices, array.size}, *output.index_dtype, true);
    std::tie(indices.name, column.name) = std::pair("index", "value");
    auto values = std::make_shared<const TableColumn>(std::move(column));
    column = list_of(std::move(indices), "+s", array.size);
    column.children.push_back(std::move(values));
  }
  TableColumn lists = list_of(std::move(column), "+L", batch.rows);
  lists.memory = {array.row_splits};
  TableColumns columns;
  for (size_t i = 0; i < row_elements(output); ++i) {
    lists.name = output.dims.empty() ? output.name : concat(output.name, '_', i);
    lists.buffers = {nullptr, array.row_splits.get() + i * batch.rows};
    columns.push_back(std::make_shared<const TableColumn>(lists));
  }
  return columns;
}

}  // namespace

std::shared_ptr<const TableColumn> read_table(const Inputs& inputs, const Schema* schema,
                                              Inference inference, const FileSetOptions& options,
                                              Remarks& remarks) {
  Batch batch;
  if (schema != nullptr) {
    SchemaData data = *SchemaData::of(*schema);
    adapt_to_table(data);
    batch = read_whole(inputs, SchemaData::make(std::move(data)), options, remarks);
  } else {
    inference.has_nulls = true;
    batch = read_inferring(inputs, inference, options, remarks);
  }
  std::vector<TableColumns> columns(batch.arrays.size());
  const size_t threads = batch.rows < 10'000    ? 1
                         : options.threads != 0 ? options.threads
                                                : usable_cores();
  parallel_for(columns.size(), threads,
               [&](size_t i) { columns[i] = columns_of(batch, i, remarks, options.on_error); });
  TableColumn table{.format = "+s", .length = batch.rows, .buffers = {nullptr}};
  for (const TableColumns& some : columns)
    table.children.insert(table.children.end(), some.begin(), some.end());
  return std::make_shared<const TableColumn>(std::move(table));
}

}  // namespace rowcast
