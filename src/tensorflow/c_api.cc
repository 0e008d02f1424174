#include "tensorflow/c_api.h"

#include <dlfcn.h>

#include <vector>

namespace rowcast::tensorflow {

Api api;

std::string load_api() {
  // Python loads these libraries with RTLD_LOCAL, so they must be opened by name. A C program links
  // them, and RTLD_DEFAULT finds those.
  std::vector<void*> libraries;
  for (const char* name : {"libtensorflow_framework.so.2", "libtensorflow_cc.so.2",
                           "libtensorflow.so.2", "@rpath/libtensorflow_framework.2.dylib",
                           "@rpath/libtensorflow_cc.2.dylib", "@rpath/libtensorflow.2.dylib"}) {
    if (void* library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) libraries.push_back(library);
  }
  libraries.push_back(RTLD_DEFAULT);
  std::string missing;
  size_t found = 0;
  const auto find = [&](const char* name) -> void* {
    for (void* library : libraries) {
      if (void* symbol = dlsym(library, name)) return ++found, symbol;
    }
    missing += std::string(missing.empty() ? "" : ", ") + name;
    return nullptr;
  };
#define ROWCAST_FIND(result, name, parameters) \
  api.name = reinterpret_cast<decltype(api.name)>(find("TF_" #name));
  ROWCAST_TENSORFLOW_FUNCTIONS(ROWCAST_FIND)
#undef ROWCAST_FIND
  if (missing.empty()) return {};
  if (found == 0)
    return "TensorFlow 2 is not loaded in this process; load the op library through TensorFlow";
  return "this TensorFlow does not export " + missing +
         "; install another release of it, or upgrade rowcast";
}

}  // namespace rowcast::tensorflow
