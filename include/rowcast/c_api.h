/* rowcast from C: a schema's JSON and lines in, Arrow arrays out. Link librowcast_c.so.
 *
 * Any thread may call any function, and many may decode with one decoder at once. A function that
 * can fail returns NULL if it has not. Otherwise it returns an error for the caller to free, and
 * leaves its `out` as it was. */
#ifndef ROWCAST_C_API_H
#define ROWCAST_C_API_H

/* NOLINTBEGIN(modernize-*,performance-enum-size): this is C. */
#include <stddef.h>
#include <stdint.h>

#include "rowcast/api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's C data interface fixes these two layouts, and the name that guards them. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

#endif

/* A later version only adds functions and constants. */
#define ROWCAST_C_API_VERSION 1

/* The library's version of this interface. It must be at least the header's. */
ROWCAST_API int rowcast_c_api_version(void);

typedef struct rowcast_decoder rowcast_decoder;
typedef struct rowcast_error rowcast_error;

/* What a bad line does. */
enum {
  ROWCAST_RAISE = 0, /* It fails the call. */
  ROWCAST_MASK = 1   /* Its row is zeroed, and is false in a last column named "valid". */
};

/* What an error is about. */
enum {
  ROWCAST_BAD_LINE = 1,
  ROWCAST_BAD_ARGUMENT = 2, /* A bad schema, a null pointer, or a request past the limits. */
  ROWCAST_NO_MEMORY = 3,
  ROWCAST_INTERNAL = 4
};

/* From the `size` bytes that Python's `Schema.to_json()` gave. */
ROWCAST_API rowcast_error* rowcast_decoder_new(const char* schema_json, size_t size, int on_error,
                                               rowcast_decoder** out);
/* It takes NULL too. Arrays that the decoder gave stay valid. */
ROWCAST_API void rowcast_decoder_free(rowcast_decoder* decoder);

/* The type of every result: a struct with a child for each field. Call `out->release` on it. */
ROWCAST_API rowcast_error* rowcast_decoder_schema(const rowcast_decoder* decoder,
                                                  struct ArrowSchema* out);

/* Row i answers line i, which is `sizes[i]` bytes, with or without its line end. The result does
 * not point into the lines. Call `out->release` on it. */
ROWCAST_API rowcast_error* rowcast_decode(const rowcast_decoder* decoder, const char* const* lines,
                                          const size_t* sizes, size_t count,
                                          struct ArrowArray* out);

ROWCAST_API int rowcast_error_code(const rowcast_error* error);
/* In UTF-8, and valid until the error is freed. */
ROWCAST_API const char* rowcast_error_message(const rowcast_error* error);
/* The bad line's place among the lines, from 1. It is 0 for other errors. */
ROWCAST_API uint64_t rowcast_error_line(const rowcast_error* error);
/* From 0, or -1 if no one cell is at fault. */
ROWCAST_API int64_t rowcast_error_column(const rowcast_error* error);
/* It takes NULL too. */
ROWCAST_API void rowcast_error_free(rowcast_error* error);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size) */

#endif
