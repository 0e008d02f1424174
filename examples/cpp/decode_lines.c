/* Decodes lines with the C interface, and prints the values of the schema's first field.
 *
 *   decode_lines SCHEMA_JSON LINE...
 *
 * SCHEMA_JSON is the text that Python's Schema.to_json() returns. Its first field must be float32.
 */
#include <rowcast/c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(rowcast_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", rowcast_error_message(error));
  rowcast_error_free(error);
  exit(1);
}

int main(int argc, char** argv) {
  enum { kMaxLines = 64 };
  if (argc < 3 || argc - 2 > kMaxLines) {
    fputs("usage: decode_lines SCHEMA_JSON LINE...\n", stderr);
    return 2;
  }
  rowcast_decoder* decoder = NULL;
  check(rowcast_decoder_new(argv[1], strlen(argv[1]), ROWCAST_RAISE, &decoder));

  size_t sizes[kMaxLines];
  for (int i = 2; i < argc; ++i) sizes[i - 2] = strlen(argv[i]);
  struct ArrowArray batch;
  check(rowcast_decode(decoder, (const char* const*)argv + 2, sizes, argc - 2, &batch));

  /* A field of several columns is an Arrow fixed-size list, with values in row-major order. */
  const struct ArrowArray* field = batch.children[0];
  while (field->n_children != 0) field = field->children[0];
  for (int64_t i = 0; i < field->length; ++i) printf("%g ", ((const float*)field->buffers[1])[i]);
  puts("");
  batch.release(&batch);
  rowcast_decoder_free(decoder);
  return 0;
}
