import fcntl
import gzip
import json
import os
import pty
import resource
import subprocess
import sys

import numpy as np
import pytest

import rowcast as rc
from helpers import cli, python, run

COMMAND = [sys.executable, "-m", "rowcast"]
TABLE = "id;price;name\n1;1,5;café\n2;;b\n3;4;\n"


def in_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "COLUMNS": "80", "NO_COLOR": "1", "TERM": "dumb"}
    with subprocess.Popen([*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        try:
            while data := os.read(ours, 65536):
                shown += data
        except OSError:
            os.close(ours)
    return shown.decode()


def test_version_and_what_is_imported(write):
    assert rc._core.simd_target() in cli("--version").stdout
    code = "import sys, rowcast._cli as c; c.main(); assert 'tensorflow' not in sys.modules"
    python(code, "head", write(TABLE))


def test_infer(write):
    path = write(TABLE)
    assert rc.Schema.from_json(cli("infer", path).stdout) == rc.infer(path)
    exec(cli("infer", "--python", "-", input=TABLE).stdout, names := {})
    assert names["schema"] == rc.infer(path)
    assert (
        json.loads(cli("infer", write("1\t2,3\n"), "-d", "\\t", "--decimal", ".").stdout)[
            "delimiter"
        ]
        == "\t"
    )


def test_head_fits_a_terminal_at_any_width(write):
    assert {"float32", "[N]", "1.5", '"café"'} <= set(cli("head", "-", input=TABLE).stdout.split())
    path = write((",".join("7" * 1978) + "\n") * 9)
    lines = in_a_terminal("head", path).splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert "column_1977" in "".join(lines)
    schema = write(rc.Schema({"x": rc.Number(slice(None), "uint8")}).to_json())
    assert "[N, 1978]" in cli("head", path, "--schema", schema).stdout


def test_check(write):
    fields = {"n": rc.Number(0, "int32", default=0), "t": rc.Text(1)}
    schema = write(rc.Schema(fields, header=False).to_json())
    path = write("5,abc\nNA,\n-2,d\n,e\n" * 1000 + "oops,f\n7\n")
    report = json.loads(cli("check", path, "--schema", schema, "--json", status=1).stdout)
    assert (report["rows"], report["bad_records"]) == (4000, 2)
    assert report["causes"] == {"not a number": 1, "wrong number of fields": 1}
    n, t = report["fields"].values()
    assert (n["missing_share"], n["min"], n["max"]) == (0.5, -2, 5)
    assert (t["missing_share"], t["min"], t["max"]) == (0.25, 0, 3)
    assert n["histogram"]["shares"][0] == pytest.approx(0.25, abs=0.05)
    shown = cli("check", path, "--schema", schema, status=1).stdout
    assert f"{path}:4001:0:" in shown
    assert "    oops,f\n    ^^^^\n" in shown
    assert cli("check", "-", input=TABLE).stderr == ""


def test_check_counts_gaps_in_a_run_of_digits(write):
    schema = write(
        rc.Schema(
            {
                "x": rc.Number(range(100), "float16", default=0),
                "y": rc.Number(range(100, 200), default=0),
            }
        ).to_json()
    )
    path = write((",".join("1" * 200) + "\n") * 9 + ",".join([*"3" * 199, ""]) + "\n")
    x, y = json.loads(cli("check", path, "--schema", schema, "--json").stdout)["fields"].values()
    assert (x["missing"], x["min"], x["max"], y["missing"]) == (0, 1, 3, 1)


def test_convert_fits_every_cell_and_needs_no_pickle(write, tmp_path):
    text = "n,t\n" + "1,a\n" * 700_001 + "1700000001.25,café\n" + "1,a\n" * 700_001
    for source, options in ((write(gzip.compress(text.encode())), {}), ("-", {"input": text})):
        cli("convert", source, "-o", tmp_path / "out", "--force", **options)
        assert sorted(os.listdir(tmp_path / "out")) == ["n.npy", "t.npy"]
        assert np.load(tmp_path / "out/n.npy")[700_001] == 1700000001.25
        assert np.load(tmp_path / "out/t.npy")[700_000:700_002].tolist() == ["a", "café"]
    assert "--force" in cli("convert", write("n\n5\n"), "-o", tmp_path / "out", status=2).stderr
    assert len(np.load(tmp_path / "out/n.npy")) == 1_400_003


def test_convert_lists_and_matrices(write, tmp_path):
    fields = {"m": rc.Number([0, 0], "int8"), "l": rc.List(rc.Text(1, bytes), "|")}
    schema = write(rc.Schema(fields).to_json())
    cli("convert", "-", "-o", tmp_path, "--schema", schema, input="1,a|bc\n2,\n" * 1500)
    assert np.load(tmp_path / "m.npy").tolist() == [[1, 1], [2, 2]] * 1500
    assert np.load(tmp_path / "l.npy").tolist() == [b"a", b"bc"] * 1500
    assert np.load(tmp_path / "l.row_splits.npy")[-3:].tolist() == [2998, 3000, 3000]


def test_a_failed_convert_leaves_nothing(write, tmp_path):
    out = tmp_path / "new" / "out"
    cli("convert", write("1,2\n" * 200_000 + "3\n"), "-o", out, status=2)
    assert not out.parent.exists()

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = cli("convert", write("1,2\n" * 200_000), "-o", out, status=2, preexec_fn=fill_the_disk)
    assert "too large" in done.stderr
    assert not out.parent.exists()


def test_text_from_a_file_stays_text(write, tmp_path):
    path = write('../../evil,[red]x\x1b[2J,/abs\n1,"[bold]\x1b]0;t\x07\u009b\u202e",2\n\x1b[5m\n')
    for command in (["head"], ["check"], ["check", "--json"], ["infer"], ["infer", "--python"]):
        shown = in_a_terminal(*command, path)
        assert not set(shown) & set("\x1b\x07\x9b\u202e")
        assert "[red]x" in shown
    out = tmp_path / "a" / "b"
    cli("convert", path, "-o", out, "--on-error", "skip")
    assert [file.parent for file in tmp_path.rglob("*.npy")] == [out] * 3


@pytest.mark.parametrize(
    "arguments",
    [
        ["head", "absent.csv"],
        ["head"],
        ["frobnicate"],
        ["head", "FILE", "--schema", "FILE"],
        ["check", "FILE", "--delimiter", ""],
        ["check", "FILE", "--encoding", "klingon"],
        ["convert", "FILE", "-o", "FILE"],
    ],
)
def test_a_mistake_is_one_message_and_status_2(write, arguments):
    done = cli(*(write(TABLE) if word == "FILE" else word for word in arguments), status=2)
    assert done.stderr.startswith("rowcast: error: ")
    assert done.stderr.count("\n") == 1


def test_a_closed_pipe_is_quiet(write):
    command = [*COMMAND, "infer", write(",".join("7" * 5000))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_what_was_detected_and_doubted_is_shown_with_flags(write):
    path = write("Title\n\nid;x\n1;2,5\n2;header=True\n3;4,5\n4;5,5\n5;6,5\n6;7,5\n")
    done = cli("head", path)
    assert "Read as: --delimiter ';' --header --skip-rows 2" in done.stdout
    assert "set --skip-rows 2 if it is one" in done.stderr
    done = cli("check", "--json", path)
    report = json.loads(done.stdout)
    assert report["dialect"]["delimiter"] == ";"
    assert (
        'because of "header=True"; if it holds numbers, list such cells in --na,'
        in report["warnings"][1]
    )
    narrow = cli("check", path, env={**os.environ, "COLUMNS": "100"}).stdout
    assert "Warnings: 2." in narrow
    assert all(len(line) <= 100 for line in narrow.splitlines() if path not in line)
    refused = run(
        sys.executable,
        "-m",
        "rowcast",
        "head",
        write('a\n"x\\"y"\n'),
        "--schema",
        write("import rowcast"),
        status=2,
    )
    assert "--schema takes JSON" in refused.stderr
    assert "--escape '\\'" in cli("check", write('a,b\n1,"x\\"y"\n'), status=1).stdout


def test_check_sizes_hashes_and_vocabularies(write):
    values = 1e9 + np.random.default_rng(0).normal(size=200_000)
    path = write(
        "".join(f"{x!r},{i if i % 2 else 'same'}\n" for i, x in enumerate(values.tolist()))
        + "nan,same\n"
    )
    fields = {"x": rc.Number(0, "float64"), "text": rc.Text(1), "id": rc.Vocab(1, ["same"])}
    done = run(
        sys.executable,
        "-m",
        "rowcast",
        "check",
        "--json",
        path,
        "--schema",
        write(rc.Schema(fields).to_json()),
    )
    x, text, id = json.loads(done.stdout)["fields"].values()
    assert (x["mean"] - 1e9, x["deviation"]) == pytest.approx(
        (values.mean() - 1e9, values.std()), abs=1e-5
    )
    assert text["distinct"] == pytest.approx(100_001, rel=0.05)
    assert text["commonest"] == [{"value": "same", "share": pytest.approx(0.5, abs=0.05)}]
    assert id["unknown_share"] == pytest.approx(0.5, abs=1e-4)


def test_convert_clears_up_after_a_killed_run_but_not_a_live_one(write, tmp_path):
    for name in ("killed", "live"):
        (tmp_path / "out" / f".rowcast-{name}").mkdir(parents=True)
        write("1", f"out/.rowcast-{name}/.in-use")
    with open(tmp_path / "out/.rowcast-live/.in-use") as live:
        fcntl.flock(live, fcntl.LOCK_EX)
        cli("convert", write("a\n1\n"), "-o", tmp_path / "out")
    assert sorted(os.listdir(tmp_path / "out")) == [".rowcast-live", "a.npy"]


def test_convert_stays_small_when_long_rows_follow_short_ones(write, tmp_path):
    path = write(
        gzip.compress(b"1,a\n" * 64) + gzip.compress((b"1," + b"x" * 10_000 + b"\n") * 1000) * 30
    )
    schema = write(rc.Schema({"text": rc.Text(1, bytes)}, header=False).to_json())
    code = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read())); from rowcast._cli import main; main()"
    status = python(code, "convert", path, "--schema", schema, "-o", tmp_path / "out").stdout
    assert int(status.partition("VmHWM:")[2].split()[0]) < 300_000


def test_nested_json(write, tmp_path):
    rows = [{"m": [{"c": "hi"}, {"c": "yo"}], "b": [[1, 2], [3]]}, {"m": [], "b": [[5]]}]
    arguments = [write(json.dumps({"rows": rows}, indent=1), "a.json"), "--records", "rows"]
    assert "[[1 2] [3]]" in cli("head", *arguments).stdout
    assert "1 to 5" in cli("check", *arguments).stdout
    cli("convert", *arguments, "-o", tmp_path / "out")
    parts = [
        np.load(tmp_path / f"out/b{part}.npy") for part in ("", ".row_splits_1", ".row_splits")
    ]
    assert rc.Ragged(rc.Ragged(*parts[:2]), parts[2]).to_list() == [row["b"] for row in rows]
