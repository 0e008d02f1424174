#include "rowcast/c_api.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) check(holds, #holds, __LINE__)

static void check(int holds, const char* what, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\n", line, what);
  abort();
}

static const char kSchema[] =
    "{\"version\": 1, \"fields\": ["
    "{\"name\": \"x\", \"type\": \"number\", \"columns\": [0, 1], \"default\": -1},"
    "{\"name\": \"note\", \"type\": \"text\", \"columns\": 2},"
    "{\"name\": \"ids\", \"type\": \"number\", \"columns\": 3, \"dtype\": \"int64\","
    " \"list\": {\"separator\": \"|\"}}]}";

static rowcast_decoder* make(int on_error) {
  rowcast_decoder* decoder = NULL;
  CHECK(rowcast_decoder_new(kSchema, strlen(kSchema), on_error, &decoder) == NULL);
  return decoder;
}

static rowcast_error* decode_two(const rowcast_decoder* decoder, const char* first,
                                 const char* second, struct ArrowArray* out) {
  const char* lines[] = {first, second};
  const size_t sizes[] = {strlen(first), strlen(second)};
  return rowcast_decode(decoder, lines, sizes, 2, out);
}

static void expect_error(rowcast_error* error, int code, const char* words) {
  CHECK(error != NULL);
  CHECK(rowcast_error_code(error) == code);
  check(strstr(rowcast_error_message(error), words) != NULL, rowcast_error_message(error),
        __LINE__);
  rowcast_error_free(error);
}

static void check_values(const rowcast_decoder* decoder) {
  struct ArrowArray batch;
  CHECK(decode_two(decoder, "0.5,,\"a,b\",7|8\r\n", "3,4,a text of over twelve bytes,", &batch) ==
        NULL);
  CHECK(batch.length == 2 && batch.n_children == 3);
  const float* x = batch.children[0]->children[0]->buffers[1];
  CHECK(x[0] == 0.5F && x[1] == -1 && x[2] == 3 && x[3] == 4);
  const int64_t* ends = batch.children[1]->buffers[1];
  CHECK(ends[0] == 0 && ends[1] == 3 && ends[2] == 30);
  CHECK(memcmp(batch.children[1]->buffers[2], "a,ba text of over twelve bytes", 30) == 0);
  const int64_t* splits = batch.children[2]->buffers[1];
  const int64_t* ids = batch.children[2]->children[0]->buffers[1];
  CHECK(splits[1] == 2 && splits[2] == 2 && ids[0] == 7 && ids[1] == 8);
  batch.release(&batch);
  CHECK(batch.release == NULL);
}

static void check_bad_line(const rowcast_decoder* decoder) {
  struct ArrowArray batch = {0};
  rowcast_error* error = decode_two(decoder, "1,2,a,", "1,oops,a,", &batch);
  CHECK(error != NULL && rowcast_error_line(error) == 2 && rowcast_error_column(error) == 1);
  CHECK(batch.release == NULL);
  expect_error(error, ROWCAST_BAD_LINE, "oops");
}

static void test_types(const rowcast_decoder* decoder) {
  struct ArrowSchema type;
  CHECK(rowcast_decoder_schema(decoder, &type) == NULL);
  CHECK(strcmp(type.format, "+s") == 0 && type.n_children == 3);
  CHECK(strcmp(type.children[0]->format, "+w:2") == 0 && strcmp(type.children[0]->name, "x") == 0);
  CHECK(strcmp(type.children[1]->format, "U") == 0 && strcmp(type.children[2]->format, "+L") == 0);
  type.release(&type);
}

static void test_a_masked_line_fails_alone_and_arrays_outlive_the_decoder(void) {
  rowcast_decoder* decoder = make(ROWCAST_MASK);
  struct ArrowArray batch;
  CHECK(decode_two(decoder, "oops", "1,2,a,3", &batch) == NULL);
  rowcast_decoder_free(decoder);
  const float* x = batch.children[0]->children[0]->buffers[1];
  const uint8_t* valid = batch.children[3]->buffers[1];
  CHECK(x[0] == 0 && x[3] == 2 && (valid[0] & 3) == 2);
  batch.release(&batch);
}

static void test_bad_arguments(const rowcast_decoder* decoder) {
  rowcast_decoder* none = NULL;
  struct ArrowArray batch;
  expect_error(rowcast_decoder_new("{", 1, ROWCAST_RAISE, &none), ROWCAST_BAD_ARGUMENT, "schema");
  expect_error(rowcast_decoder_new(kSchema, strlen(kSchema), 7, &none), ROWCAST_BAD_ARGUMENT,
               "on_error");
  CHECK(none == NULL);
  expect_error(rowcast_decode(NULL, NULL, NULL, 0, &batch), ROWCAST_BAD_ARGUMENT, "NULL");
  expect_error(rowcast_decode(decoder, NULL, NULL, 1, &batch), ROWCAST_BAD_ARGUMENT, "NULL");
  CHECK(rowcast_decode(decoder, NULL, NULL, 0, &batch) == NULL && batch.length == 0);
  batch.release(&batch);
  rowcast_decoder_free(NULL);
  rowcast_error_free(NULL);
}

/* Neither is read, or the sanitizers would say so. */
static void test_huge_requests(const rowcast_decoder* decoder) {
  const char* line = "1";
  const size_t size = (size_t)1 << 40;
  struct ArrowArray batch;
  expect_error(rowcast_decode(decoder, &line, &size, 1, &batch), ROWCAST_BAD_ARGUMENT, "64 MiB");
  expect_error(rowcast_decode(decoder, &line, &size, size, &batch), ROWCAST_BAD_ARGUMENT,
               "smaller batches");
}

static void* work(void* decoder) {
  for (int round = 0; round < 200; ++round) {
    check_bad_line(decoder);
    check_values(decoder);
  }
  return NULL;
}

static void test_many_threads(rowcast_decoder* decoder) {
  pthread_t threads[8];
  for (int i = 0; i < 8; ++i) CHECK(pthread_create(&threads[i], NULL, work, decoder) == 0);
  for (int i = 0; i < 8; ++i) CHECK(pthread_join(threads[i], NULL) == 0);
}

int main(void) {
  CHECK(rowcast_c_api_version() >= ROWCAST_C_API_VERSION);
  rowcast_decoder* decoder = make(ROWCAST_RAISE);
  test_types(decoder);
  test_a_masked_line_fails_alone_and_arrays_outlive_the_decoder();
  test_bad_arguments(decoder);
  test_huge_requests(decoder);
  test_many_threads(decoder);
  rowcast_decoder_free(decoder);
  return 0;
}
