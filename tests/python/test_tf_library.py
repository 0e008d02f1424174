"""The op library's declarations, against the TensorFlow that is installed."""

import sys

import tensorflow as tf

import rowcast as rc
import rowcast.tensorflow as rtf
from helpers import ROOT, python, run

CHECK = r"""
#include <tensorflow/c/kernels.h>
#include <tensorflow/c/ops.h>
#include <tensorflow/c/tf_tstring.h>
#include <cassert>
#include <type_traits>
#define ROWCAST_TENSORFLOW_HEADERS
#include "c_api.h"
#include "tstring.h"
using namespace rowcast::tensorflow;
#define SAME(result, name, parameters) static_assert(std::is_same_v<decltype(&TF_##name), decltype(Api::name)>);
ROWCAST_TENSORFLOW_FUNCTIONS(SAME)
static_assert(sizeof(TString) == sizeof(TF_TString) && sizeof(TF_Code) == 4 && sizeof(TF_DataType) == 4);
static_assert(int(Code::invalid_argument) == TF_INVALID_ARGUMENT && int(Code::data_loss) == TF_DATA_LOSS);
int main() {
  const TF_DataType types[] = {TF_HALF, TF_FLOAT, TF_DOUBLE, TF_INT8, TF_INT16, TF_INT32, TF_INT64,
                               TF_UINT8, TF_UINT16, TF_UINT32, TF_UINT64, TF_BOOL, TF_STRING, TF_STRING};
  for (int i = 0; i < 14; ++i) assert(types[i] == kDataTypes[i]);
  for (std::string text; text.size() < 70; text += 'x') {
    TF_TString theirs;
    TF_TString_Init(&theirs);
    auto& ours = reinterpret_cast<TString&>(theirs);
    ours.assign(text);
    TF_TString_AppendN(&theirs, "!", 1);
    assert(TF_TString_GetDataPointer(&theirs) == text + "!" && ours.view() == text + "!");
    TF_TString_AssignView(&theirs, text.data(), text.size());
    assert(ours.view() == text);
  }
}
"""


def test_declarations_match_the_headers(write, tmp_path):
    includes = [f"-I{ROOT}/src/tensorflow", "-isystem", tf.sysconfig.get_include()]
    run("c++", "-std=c++20", *includes, write(CHECK, "check.cc"), "-o", tmp_path / "check")
    run(tmp_path / "check")


def test_the_libraries_export_only_their_entry_points_and_link_no_framework():
    def exports(path):
        return run("nm", "-D", "--defined-only", "--format=just-symbols", path).stdout.split()

    assert exports(rtf.library_path()) == [
        "rowcast_lend_stores",
        "rowcast_lend_words",
        "rowcast_load_error",
    ]
    assert exports(rc._core.__file__) == ["PyInit__core"]
    needed = run("objdump", "-p", rtf.library_path()).stdout
    assert "libtensorflow" not in needed
    assert "libpython" not in needed


def test_a_missing_symbol_is_an_import_error(write, tmp_path):
    stub = tmp_path / "libtensorflow_framework.so.2"
    source = write('extern "C" void TF_NewStatus() {}', "stub.cc")
    run("c++", "-shared", "-fPIC", f"-Wl,-soname,{stub.name}", source, "-o", stub)
    code = """
        import ctypes, sys
        from unittest.mock import MagicMock
        ctypes.CDLL(sys.argv[1])
        sys.modules["tensorflow"] = MagicMock(load_op_library=ctypes.CDLL, __version__="9.9")
        import rowcast.tensorflow
    """
    last = python(code, stub, status=1).stderr.splitlines()[-1]
    assert last.startswith("ImportError: rowcast cannot use TensorFlow 9.9")
    assert "does not export TF_DeleteStatus" in last


def test_the_library_loads_with_tensorflow_alone():
    code = "import sys, tensorflow as tf; print(tf.load_op_library(sys.argv[1]).fextract(['01,1,5'], 2).weight)"
    assert "[[5.]]" in run(sys.executable, "-c", code, rtf.library_path()).stdout
