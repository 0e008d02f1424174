/* Runs an ONNX model on raw lines with ONNX Runtime's C API, and prints its first output.
 *
 *   serve_onnx MODEL LINE...
 *
 * MODEL comes from rowcast.onnx.export, and its first output must be one float32 for each line.
 */
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>

static const OrtApi* ort;

static void check(OrtStatus* status) {
  if (status == NULL) return;
  fprintf(stderr, "%s\n", ort->GetErrorMessage(status));
  exit(1);
}

int main(int argc, char** argv) {
  if (argc < 3) {
    fputs("usage: serve_onnx MODEL LINE...\n", stderr);
    return 2;
  }
  puts(OrtGetApiBase()->GetVersionString());
  ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  OrtEnv* environment = NULL;
  OrtSessionOptions* options = NULL;
  OrtSession* session = NULL;
  check(ort->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "serve_onnx", &environment));
  check(ort->CreateSessionOptions(&options));
  /* ROWCAST_C is the path of librowcast_c.so, which holds the op. CMakeLists.txt defines it. */
  check(ort->RegisterCustomOpsLibrary_V2(options, ROWCAST_C));
  check(ort->CreateSession(environment, argv[1], options, &session));

  const int64_t count = argc - 2;
  OrtAllocator* allocator = NULL;
  OrtValue* lines = NULL;
  check(ort->GetAllocatorWithDefaultOptions(&allocator));
  check(ort->CreateTensorAsOrtValue(allocator, &count, 1, ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING,
                                    &lines));
  check(ort->FillStringTensor(lines, (const char* const*)argv + 2, count));

  const char* input = "lines";
  char* output = NULL;
  OrtValue* answers = NULL;
  float* values = NULL;
  check(ort->SessionGetOutputName(session, 0, allocator, &output));
  check(ort->Run(session, NULL, &input, (const OrtValue* const*)&lines, 1,
                 (const char* const*)&output, 1, &answers));
  check(ort->GetTensorMutableData(answers, (void**)&values));
  for (int64_t i = 0; i < count; ++i) printf("%.9g\n", values[i]);

  check(ort->AllocatorFree(allocator, output));
  ort->ReleaseValue(answers);
  ort->ReleaseValue(lines);
  ort->ReleaseSession(session);
  ort->ReleaseSessionOptions(options);
  ort->ReleaseEnv(environment);
  return 0;
}
