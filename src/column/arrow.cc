// Each exported structure owns its share of the table, since a reader may move a child away.
#include <cerrno>
#include <utility>

#include "reader/table.h"

namespace rowcast {
namespace {

using Shared = std::shared_ptr<const TableColumn>;

template <class Arrow>
struct Exported {
  explicit Exported(Shared exported)
      : column(std::move(exported)), children(column->children.size()) {
    pointers.reserve(children.size());
    for (Arrow& child : children) pointers.push_back(&child);
  }
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() {
    for (Arrow& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  static void release(Arrow* arrow) {
    delete static_cast<Exported*>(arrow->private_data);
    arrow->release = nullptr;
  }

  Shared column;
  std::vector<Arrow> children;
  std::vector<Arrow*> pointers;
};

ArrowSchema describe(const TableColumn& column, ArrowSchema** children) {
  constexpr int64_t kNullable = 2;
  return {column.format.c_str(),
          column.name.c_str(),
          nullptr,
          kNullable,
          std::ssize(column.children),
          children};
}

ArrowArray describe(const TableColumn& column, ArrowArray** children) {
  return {static_cast<int64_t>(column.length),
          static_cast<int64_t>(column.null_count),
          0,
          std::ssize(column.buffers),
          std::ssize(column.children),
          const_cast<const void**>(column.buffers.data()),
          children};
}

template <class Arrow>
Arrow export_column(const Shared& column) {
  auto own = std::make_unique<Exported<Arrow>>(column);
  for (size_t i = 0; i < own->children.size(); ++i)
    own->children[i] = export_column<Arrow>(column->children[i]);
  Arrow arrow = describe(*column, own->pointers.data());
  arrow.release = Exported<Arrow>::release;
  arrow.private_data = own.release();
  return arrow;
}

struct Stream {
  static Stream& of(ArrowArrayStream* stream) {
    return *static_cast<Stream*>(stream->private_data);
  }

  template <class Arrow>
  int give(Arrow* out) const noexcept {
    try {
      *out = export_column<Arrow>(table);
      return 0;
    } catch (const std::bad_alloc&) {
      return ENOMEM;
    }
  }

  Shared table;
  bool has_ended = false;
};

}  // namespace

ArrowArrayStream export_table(std::shared_ptr<const TableColumn> table) {
  return {.get_schema = [](ArrowArrayStream* stream,
                           ArrowSchema* out) { return Stream::of(stream).give(out); },
          .get_next =
              [](ArrowArrayStream* stream, ArrowArray* out) {
                *out = {};
                return std::exchange(Stream::of(stream).has_ended, true)
                           ? 0
                           : Stream::of(stream).give(out);
              },
          .get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; },
          .release =
              [](ArrowArrayStream* stream) {
                delete &Stream::of(stream);
                stream->release = nullptr;
              },
          .private_data = new Stream{std::move(table)}};
}

}  // namespace rowcast
