/* Prints the values of a schema's first field, which is float32: decode_lines SCHEMA_JSON LINE...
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
  enum { kMostLines = 64 };
  if (argc < 3 || argc - 2 > kMostLines) return 2;
  rowcast_decoder* decoder = NULL;
  check(rowcast_decoder_new(argv[1], strlen(argv[1]), ROWCAST_RAISE, &decoder));

  size_t sizes[kMostLines];
  for (int i = 2; i < argc; ++i) sizes[i - 2] = strlen(argv[i]);
  struct ArrowArray batch;
  check(rowcast_decode(decoder, (const char* const*)argv + 2, sizes, argc - 2, &batch));

  /* A field of several columns is a list of fixed size, whose values lie row after row. */
  const struct ArrowArray* field = batch.children[0];
  while (field->n_children != 0) field = field->children[0];
  for (int64_t i = 0; i < field->length; ++i) printf("%g ", ((const float*)field->buffers[1])[i]);
  puts("");
  batch.release(&batch);
  rowcast_decoder_free(decoder);
  return 0;
}
