#include "column/arrow.h"

#include <array>
#include <bit>
#include <cerrno>
#include <limits>
#include <utility>

#include "base/text.h"
#include "schema/require.h"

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

std::shared_ptr<char> packed_bits(const ColumnData& column) {
  std::shared_ptr<char> packed = allocate_from_pool(column.length / 8 + 1);
  auto* const bits = reinterpret_cast<uint8_t*>(packed.get());
  std::fill_n(bits, column.length / 8 + 1, 0);
  for (size_t i = 0; i < column.length; ++i) bits[i / 8] |= column.as<uint8_t>()[i] << i % 8;
  return packed;
}

template <class Offset>
void check_offset(const ArrowType& type, size_t last) {
  require(last <= std::numeric_limits<Offset>::max(), "column ", shown(type.name),
          " is too large for the 32-bit offsets that were requested; ask for large_string or "
          "large_list");
}

std::shared_ptr<char> narrow_offsets(const ColumnData& lists, const ArrowType& type) {
  check_offset<int32_t>(type, lists.offsets()[lists.length]);
  std::shared_ptr<char> narrow = allocate_from_pool((lists.length + 1) * sizeof(int32_t));
  std::copy_n(lists.offsets(), lists.length + 1, reinterpret_cast<int32_t*>(narrow.get()));
  return narrow;
}

// Converts views to Arrow's string layout: offsets, and the joined bytes.
template <class Offset>
std::array<std::shared_ptr<char>, 2> join_texts(const Texts texts, const ArrowType& type) {
  constexpr size_t kUsual = 32;
  size_t total = 0;
  for (const TextView& view : texts.views) total += view.size;
  check_offset<Offset>(type, total);
  std::array joined = {allocate_from_pool((texts.size() + 1) * sizeof(Offset)),
                       allocate_from_pool(total + kUsual)};
  auto* offsets = reinterpret_cast<Offset*>(joined[0].get());
  char* const bytes = joined[1].get();
  size_t done = *offsets = 0;
  if (texts.store->starts().empty()) {
    // Every text is in its view, so there is nothing to look up or branch on.
    for (const TextView& view : texts.views) {
      std::memcpy(bytes + done, reinterpret_cast<const char*>(&view) + sizeof view.size,
                  TextView::kLongestInline);
      *++offsets = static_cast<Offset>(done += view.size);
    }
    return joined;
  }
  for (size_t i = 0; i < texts.size(); ++i) {
    const std::string_view text = texts[i];
    text.size() <= kUsual ? std::memcpy(bytes + done, text.begin(), kUsual)
                          : std::memcpy(bytes + done, text.begin(), text.size());
    *++offsets = static_cast<Offset>(done += text.size());
  }
  return joined;
}

struct Stream {
  static Stream& of(ArrowArrayStream* stream) {
    return *static_cast<Stream*>(stream->private_data);
  }

  // An error is sticky, so that a reader which asks again does not see a clean end of stream.
  template <class Work>
  int run(Work work) noexcept {
    try {
      if (code == 0) work();
    } catch (const std::exception& error) {
      code = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? ENOMEM : EINVAL;
      message = error.what();
    }
    return code;
  }

  ArrowType type;
  std::function<std::optional<ColumnData>()> next;
  int code = 0;
  std::string message;
};

}  // namespace

ArrowType::ArrowType(const ColumnData& column, bool has_views, const ArrowSchema* requested,
                     std::string_view own_name)
    : name(own_name) {
  using enum ColumnData::Layout;
  const std::string_view wanted = requested != nullptr ? requested->format : "";
  format = column.layout == values       ? kArrowTypes.at(static_cast<size_t>(column.dtype))
           : column.layout == list       ? (wanted == "+l" ? "+l" : "+L")
           : column.layout == fixed_list ? concat("+w:", column.width)
                                         : "+s";
  if (column.arrow_type != nullptr) format = column.arrow_type;
  if (column.text) {
    // Text may be exported as binary, but bytes may not be exported as text.
    constexpr std::array<std::string_view, 6> kForms = {"u", "U", "vu", "z", "Z", "vz"};
    const auto forms = std::span(kForms).subspan(column.dtype == DType::text ? 0 : 3);
    format = std::ranges::count(forms, wanted) != 0 ? wanted : forms[has_views ? 2 : 1];
  }
  const bool has_children =
      requested != nullptr && requested->n_children == std::ssize(column.children);
  require(requested == nullptr || has_children || column.layout != structure,
          "the requested schema has ",
          counted(requested != nullptr ? requested->n_children : 0, "field"), " where there are ",
          column.children.size());
  for (size_t i = 0; i < column.children.size(); ++i) {
    const ArrowSchema* const child = has_children ? requested->children[i] : nullptr;
    const std::string_view asked =
        child != nullptr && child->name != nullptr ? child->name : "item";
    children.emplace_back(column.children[i], has_views, child,
                          column.names ? (*column.names)[i] : asked);
  }
}

ArrowSchema export_type(const ArrowType& type) {
  auto own = std::make_unique<Exported<ArrowSchema>>();
  std::tie(own->name, own->format) = std::tie(type.name, type.format);
  for (const ArrowType& child : type.children) own->children.push_back(export_type(child));
  const ArrowSchema schema{own->format.c_str(), own->name.c_str(), nullptr, ARROW_FLAG_NULLABLE};
  return Exported<ArrowSchema>::hand_over(std::move(own), schema);
}

ArrowArray export_array(const ColumnData& column, const ArrowType& type) {
  auto own = std::make_unique<Exported<ArrowArray>>();
  const auto add = [&](std::shared_ptr<const void> buffer) {
    own->buffers.push_back(own->memory.emplace_back(std::move(buffer)).get());
  };
  ArrowArray array{.length = static_cast<int64_t>(column.length)};
  add({column.validity, column.validity ? column.validity->data() : nullptr});
  for (size_t i = 0; column.validity && i < column.validity->size(); ++i)
    array.null_count += std::popcount(~(*column.validity)[i]);
  if (column.text && type.format[0] != 'v') {
    const bool is_large = type.format == "U" || type.format == "Z";
    for (const auto& buffer :
         (is_large ? join_texts<int64_t> : join_texts<int32_t>)(column.texts(), type))
      add(buffer);
  } else if (column.text) {
    // Some readers need a non-null pointer even when there are no sizes.
    static constexpr int64_t kNoSizes = 0;
    add(column.values);
    for (const char* block : column.text->starts()) own->buffers.push_back(block);
    add({column.text, column.text->sizes().empty() ? &kNoSizes : column.text->sizes().data()});
  } else if (column.values) {
    add(type.format == "b"    ? packed_bits(column)
        : type.format == "+l" ? narrow_offsets(column, type)
                              : column.values);
  }
  for (size_t i = 0; i < column.children.size(); ++i)
    own->children.push_back(export_array(column.children[i], type.children[i]));
  array.n_buffers = std::ssize(own->buffers);
  array.buffers = own->buffers.data();
  return Exported<ArrowArray>::hand_over(std::move(own), array);
}

ArrowArrayStream export_stream(ArrowType type, std::function<std::optional<ColumnData>()> next) {
  return {
      .get_schema =
          [](ArrowArrayStream* stream, ArrowSchema* out) {
            Stream& own = Stream::of(stream);
            return own.run([&] { *out = export_type(own.type); });
          },
      .get_next =
          [](ArrowArrayStream* stream, ArrowArray* out) {
            Stream& own = Stream::of(stream);
            return own.run([&] {
              const std::optional<ColumnData> table = own.next();
              *out = table ? export_array(*table, own.type) : ArrowArray();
            });
          },
      .get_last_error = [](ArrowArrayStream* stream) { return Stream::of(stream).message.c_str(); },
      .release =
          [](ArrowArrayStream* stream) {
            delete &Stream::of(stream);
            stream->release = nullptr;
          },
      .private_data = new Stream{std::move(type), std::move(next)}};
}

}  // namespace rowcast
