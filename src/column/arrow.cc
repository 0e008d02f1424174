#include "column/arrow.h"

#include <array>
#include <bit>
#include <cerrno>
#include <utility>

#include "base/text.h"

namespace rowcast {
namespace {

// In the order of DType.
constexpr std::array<const char*, 14> kArrowTypes = {"e", "f", "g", "c", "s", "i",  "l",
                                                     "C", "S", "I", "L", "b", "vu", "vz"};

// Each exported structure owns its share of the table, since a reader may move a child away.
template <class Arrow>
struct Exported {
  Exported() = default;
  Exported(const Exported&) = delete;
  ~Exported() {
    for (Arrow& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  static Arrow hand_over(std::unique_ptr<Exported> own, Arrow arrow) {
    for (Arrow& child : own->children) own->pointers.push_back(&child);
    arrow.n_children = std::ssize(own->children);
    arrow.children = own->pointers.data();
    arrow.release = [](Arrow* released) {
      delete static_cast<Exported*>(released->private_data);
      released->release = nullptr;
    };
    arrow.private_data = own.release();
    return arrow;
  }

  std::vector<Arrow> children;
  std::vector<Arrow*> pointers;
  std::string format;
  std::string name;
  std::vector<const void*> buffers;
  std::vector<std::shared_ptr<const void>> memory;
};

ArrowSchema export_type(const ColumnData& column, std::string_view name) {
  using enum ColumnData::Layout;
  auto own = std::make_unique<Exported<ArrowSchema>>();
  own->name = name;
  own->format = column.layout == values       ? kArrowTypes.at(static_cast<size_t>(column.dtype))
                : column.layout == list       ? "+L"
                : column.layout == fixed_list ? concat("+w:", column.width)
                                              : "+s";
  for (size_t i = 0; i < column.children.size(); ++i)
    own->children.push_back(
        export_type(column.children[i], column.names ? (*column.names)[i] : "item"));
  constexpr int64_t kNullable = 2;
  const ArrowSchema schema{own->format.c_str(), own->name.c_str(), nullptr, kNullable};
  return Exported<ArrowSchema>::hand_over(std::move(own), schema);
}

std::shared_ptr<char> packed_bits(const ColumnData& column) {
  std::shared_ptr<char> packed = allocate_from_pool(column.length / 8 + 1);
  auto* const bits = reinterpret_cast<uint8_t*>(packed.get());
  std::fill_n(bits, column.length / 8 + 1, 0);
  for (size_t i = 0; i < column.length; ++i) bits[i / 8] |= column.as<uint8_t>()[i] << i % 8;
  return packed;
}

ArrowArray export_array(const ColumnData& column) {
  auto own = std::make_unique<Exported<ArrowArray>>();
  ArrowArray array{.length = static_cast<int64_t>(column.length)};
  own->memory = {column.validity, column.text};
  own->buffers = {column.validity ? column.validity->data() : nullptr};
  for (size_t i = 0; column.validity && i < column.validity->size(); ++i)
    array.null_count += std::popcount(~(*column.validity)[i]);
  if (column.values) {
    own->memory.push_back(column.dtype == DType::boolean ? packed_bits(column) : column.values);
    own->buffers.push_back(own->memory.back().get());
  }
  if (const TextStore* text = column.text.get()) {
    // Some readers want a pointer even to no sizes.
    static constexpr int64_t kNoSizes = 0;
    own->buffers.insert(own->buffers.end(), text->starts().begin(), text->starts().end());
    own->buffers.push_back(text->sizes().empty() ? &kNoSizes : text->sizes().data());
  }
  for (const ColumnData& child : column.children) own->children.push_back(export_array(child));
  array.n_buffers = std::ssize(own->buffers);
  array.buffers = own->buffers.data();
  return Exported<ArrowArray>::hand_over(std::move(own), array);
}

struct Stream {
  template <class Work>
  static int run(ArrowArrayStream* stream, Work work) noexcept {
    try {
      work(*static_cast<Stream*>(stream->private_data));
      return 0;
    } catch (const std::bad_alloc&) {
      return ENOMEM;
    }
  }

  ColumnData table;
  bool has_ended = false;
};

}  // namespace

ArrowArrayStream export_table(ColumnData table) {
  return {.get_schema =
              [](ArrowArrayStream* stream, ArrowSchema* out) {
                return Stream::run(stream, [&](Stream& own) { *out = export_type(own.table, ""); });
              },
          .get_next =
              [](ArrowArrayStream* stream, ArrowArray* out) {
                return Stream::run(stream, [&](Stream& own) {
                  *out =
                      std::exchange(own.has_ended, true) ? ArrowArray() : export_array(own.table);
                });
              },
          .get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; },
          .release =
              [](ArrowArrayStream* stream) {
                delete static_cast<Stream*>(stream->private_data);
                stream->release = nullptr;
              },
          .private_data = new Stream{std::move(table)}};
}

}  // namespace rowcast
