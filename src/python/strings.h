// Python strings from decoded text, which is most of the cost of reading a Text field.
#pragma once

#include <Python.h>

#include <vector>

#include "column/column.h"
#include "decode/kernels.h"

namespace rowcast::python {

/// Makes str and bytes objects. Short texts are often categories, so it caches them, and returns
/// the same object for the same text. Every call needs the GIL, as does the destructor.
class StringMaker {
 public:
  /// The bytes of a TextView, with a long text's hash in the place of its address.
  struct Key {
    uint64_t low;
    uint64_t high;

    bool operator==(const Key&) const = default;
  };

  StringMaker() = default;
  StringMaker(StringMaker&&) = default;
  ~StringMaker() { forget(); }

  /// Writes a new reference to `out` for each text, and counts it in `made`. For DType::text the
  /// texts must be valid UTF-8.
  void make(const Texts& texts, DType dtype, PyObject** out, size_t& made);

 private:
  struct Slot {
    Key key;
    PyObject* object;
    const char* long_text;
  };

  PyObject* make_new(std::string_view text, bool is_bytes);
  /// A borrowed reference, or null if the table has no room near its place.
  PyObject* find_or_make(Key key, uint64_t hash, std::string_view text, bool is_bytes);
  void make_room(size_t count);
  void forget();

  PooledVector<Slot> slots_;
  size_t used_ = 0;
  Arena long_texts_;
  std::vector<uint16_t> units_;
  const Kernels* kernels_ = active_kernels();
};

/// Owns a list of str or bytes objects. Every call needs the GIL, as does the destructor.
class Strings {
 public:
  Strings() = default;
  Strings(Strings&& other) noexcept
      : objects_(std::move(other.objects_)), size_(std::exchange(other.size_, 0)) {}
  ~Strings();

  /// Adds the column's innermost values.
  void append(const ColumnData& column, StringMaker& maker);
  /// Moves the references to `slots`, and leaves the list empty.
  void move_to(PyObject** slots);

 private:
  [[nodiscard]] PyObject** objects() const { return reinterpret_cast<PyObject**>(objects_.data()); }

  Buffer objects_;
  size_t size_ = 0;
};

}  // namespace rowcast::python
