// Runs a SavedModel on raw lines with TensorFlow's C API, and prints its first output.
//
//   serve EXPORT_FOLDER LINE...
//
// EXPORT_FOLDER comes from rtf.export(..., portable=False). The program needs no Python.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api.h>

static void check(const TF_Status* status) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

// The tensor's deallocator does nothing, because main frees the lines.
static void keep(void* data, size_t size, void* context) { (void)data, (void)size, (void)context; }

int main(int argc, char** argv) {
  if (argc < 3) {
    fputs("usage: serve EXPORT_FOLDER LINE...\n", stderr);
    return 2;
  }
  TF_Status* status = TF_NewStatus();
  // Load rowcast's op library before the model that uses it. CMakeLists.txt defines the path.
  TF_LoadLibrary(ROWCAST_OPS, status);
  check(status);

  const char* tag = "serve";
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session =
      TF_LoadSessionFromSavedModel(options, NULL, argv[1], &tag, 1, graph, NULL, status);
  check(status);

  const int64_t count = argc - 2;
  const size_t size = count * sizeof(TF_TString);
  TF_TString* lines = aligned_alloc(64, (size + 63) / 64 * 64);
  for (int i = 0; i < count; ++i) {
    TF_TString_Init(&lines[i]);
    TF_TString_AssignView(&lines[i], argv[i + 2], strlen(argv[i + 2]));
  }
  TF_Tensor* request = TF_NewTensor(TF_STRING, &count, 1, lines, size, keep, NULL);

  // `saved_model_cli show --all` lists these names. Outputs are in the order of their keys.
  const TF_Output input = {TF_GraphOperationByName(graph, "serving_default_lines"), 0};
  const TF_Output output = {TF_GraphOperationByName(graph, "StatefulPartitionedCall"), 0};
  if (input.oper == NULL || output.oper == NULL) return 2;
  TF_Tensor* answer = NULL;
  TF_SessionRun(session, NULL, &input, &request, 1, &output, &answer, 1, NULL, 0, NULL, status);
  check(status);
  const float* values = TF_TensorData(answer);
  for (int64_t i = 0; i < TF_TensorElementCount(answer); ++i) printf("%.9g\n", values[i]);

  TF_DeleteTensor(answer);
  TF_DeleteTensor(request);
  free(lines);
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
  return 0;
}
