"""One core: tokenising, packing and chats, on real text that no tokenizer has seen before."""

import gc
import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import transformers

import rowcast as rc
from harness import Bench, against, check_equal, seconds_waited

_SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TOKENIZERS = {"GPT-2": "openai-community/gpt2", "SmolLM2": _SMOL}
_PEERS = ("fastokens", "gigatoken", "tokenizers 1.0")
_WIDTH = 2048
_ROUNDS = 5


def _documents(megabytes: float) -> Iterator[str]:
    """Yield distinct source files and manuals from Python and its installed packages."""
    roots = {sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")}
    paths = sorted(
        {
            path
            for root in roots
            for name in ("*.py", "*.md", "*.rst", "METADATA")
            for path in Path(root).rglob(name)
        }
    )
    random.Random(0).shuffle(paths)
    seen, size = set(), 0
    for path in filter(Path.is_file, paths):
        text = path.read_text(errors="ignore")
        if 0 < len(text) < 200_000 and text not in seen and size < megabytes * 1e6:
            seen.add(text)
            size += len(text.encode())
            yield text


def _write(path: Path, key: str, values: list[Any]) -> Path:
    lines = "".join(json.dumps({key: value}) + "\n" for value in values).encode()
    path.write_bytes(gzip.compress(lines, 6) if path.suffix == ".gz" else lines)
    return path


def _first_passes(bench: Bench, path: Path, size: int) -> None:
    # transformers pins an older release of tokenizers, so 1.0 is installed in a folder of its own.
    newer = bench.folder / "tokenizers-1"
    if not newer.exists():
        install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target"]
        subprocess.run([*install, str(newer), "tokenizers==1.0.*"], check=True)
    description = bench.folder / "tokenizer.json"
    for name, model in _TOKENIZERS.items():
        transformers.AutoTokenizer.from_pretrained(model).backend_tokenizer.save(str(description))
        runs: dict[str, list[float]] = {}
        checksums = set()
        for library in (
            "Reader",
            "rc.read",
            *_PEERS,
            *(f"{peer} in batches" for peer in _PEERS),
        ) * _ROUNDS:
            done = subprocess.run(
                [
                    sys.executable,
                    Path(__file__).with_name("first_tokens.py"),
                    library,
                    description,
                    path,
                ],
                env={**os.environ, "PYTHONPATH": str(newer), "RAYON_NUM_THREADS": "1"},
                capture_output=True,
                check="giga" not in library,  # gigatoken refuses a vocabulary that lacks a byte.
            )
            if done.returncode == 0:
                seconds, checksum = done.stdout.split()
                runs.setdefault(library, []).append(size / 1e6 / float(seconds))
                checksums.add(checksum)
        if len(checksums) != 1:
            raise AssertionError(f"the ids of {name} differ")
        rates = {library: float(np.median(each)) for library, each in runs.items()}
        peers = {
            peer: max(rates[peer], rates[f"{peer} in batches"]) if peer in rates else None
            for peer in _PEERS
        }
        for ours in ("Reader", "rc.read"):
            row = {"tokenizer": name, "with": ours, "rowcast": rates[ours]} | peers
            ratio = rates[ours] / max(filter(None, peers.values()))
            bench.add("Tokenising, first pass, MB of text a second", row | against(ratio, 1))


def _stream(path: Path, tokenizer: Any) -> Iterator[Any]:
    def pack(batch: dict[str, Any]) -> dict[str, Any]:
        found = tokenizer(batch["text"], verbose=False)["input_ids"]
        ids = [token for own in found for token in (*own, tokenizer.eos_token_id)]
        return {"input_ids": [ids[at : at + _WIDTH] for at in range(0, len(ids), _WIDTH)]}

    # Stop `datasets` from reporting the use of its JSON loader to the hub.
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
    stream = datasets.load_dataset("json", data_files=str(path), split="train", streaming=True)
    packed = stream.shuffle(seed=0).map(pack, batched=True, remove_columns=["text"])
    return (row["input_ids"] for row in packed)


def _input_ids(reader: rc.Reader) -> Iterator[Any]:
    """Yield lazily, so that the time includes making the index."""
    for batch in reader:
        yield batch["input_ids"]


def _packing(bench: Bench, path: Path) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(_TOKENIZERS["GPT-2"])

    def count(rows: Iterable[Any]) -> tuple[float, Any]:
        counts = np.zeros(len(tokenizer), np.int64)
        return seconds_waited(rows, lambda ids: np.add.at(counts, ids, 1)), counts

    theirs, expected = count(_stream(path, tokenizer))
    tokens = expected.sum()
    for whole in (False, True):
        folder = bench.folder / "packed"
        shutil.rmtree(folder, ignore_errors=True)
        for what in ("made first", "stored"):
            # A tokenizer's cache lives as long as its schema.
            gc.collect()
            schema = rc.Schema({"ids": rc.Tokens("text", tokenizer, eos=True)})
            options = {"pack": _WIDTH, "pack_whole": whole, "shuffle": True, "index": folder}
            reader = rc.Reader(path, schema, batch_size=8, **options)
            ours, counts = count(_input_ids(reader))
            del schema, reader
            # Skip the last id, the end of text, because it is also the padding.
            check_equal([counts[:-1]], [expected[:-1]])
            row = {"pack_whole": whole, "index": what, "rowcast": tokens / ours / 1e6}
            row |= {
                "datasets": tokens / theirs / 1e6,
                "% filled": f"{100 * tokens / counts.sum():.1f}",
            }
            bench.add(
                "Gzipped, shuffled and packed, M tokens a second", row | against(theirs / ours, 50)
            )


def _memory(bench: Bench, path: Path) -> None:
    code = """if True:
        import sys, rowcast as rc
        schema = rc.Schema({"ids": rc.Tokens("text", sys.argv[1])})
        for _ in rc.Reader(sys.argv[2], schema, batch_size=8, pack=2048, shuffle=True): pass
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
    """
    larger = bench.folder / "larger.jsonl"
    for copies in (2, 16):
        with larger.open("wb") as out:
            out.writelines([path.read_bytes()] * copies)
        peak = subprocess.check_output(
            [sys.executable, "-c", code, bench.folder / "tokenizer.json", larger]
        )
        row = {"MB of file": larger.stat().st_size / 1e6, "peak MB": int(peak) / 1e3}
        bench.add("Memory of a shuffled, packed epoch, with making its index", row)
    larger.unlink()


def _chats(bench: Bench, texts: list[str]) -> None:
    parts = iter(part for text in texts for part in text.split("\n\n") if len(part) > 40)
    conversations = [
        [
            {"role": role, "content": text[:2000]}
            for role, text in zip(["user", "assistant"] * (1 + at % 4), parts, strict=False)
        ]
        for at in range(sum(map(len, texts)) // 2000)
    ]
    conversations = [each for each in conversations if len(each) > 1]
    path = _write(bench.folder / "chats.jsonl", "messages", conversations)
    tokenizer = transformers.AutoTokenizer.from_pretrained(_SMOL)
    schema = rc.Schema({"ids": rc.Chat("messages", tokenizer)})
    # Without {% generation %} tags, apply_chat_template's mask is all zeros.
    tagged = tokenizer.chat_template.replace(
        "'\n' + message['content'] + '<|im_end|>' + '\n'}}",
        "'\n'}}{% if message.role == 'assistant' %}{% generation %}{{ message.content }}<|im_end|>"
        "{% endgeneration %}{% else %}{{ message.content }}<|im_end|>{% endif %}{{ '\n' }}",
    )
    found: list[Any] = []
    expected: list[Any] = []
    ours = seconds_waited(
        rc.Reader(path, schema, batch_size=64),
        lambda batch: found.append(np.stack([batch["ids"].values, batch["labels"].values != -100])),
    )
    options = {"chat_template": tagged, "return_assistant_tokens_mask": True}
    theirs = seconds_waited(
        (tokenizer.apply_chat_template(each, **options) for each in conversations),
        lambda each: expected.append(np.array([each["input_ids"], each["assistant_masks"]])),
    )
    check_equal(np.hstack(found), np.hstack(expected))
    each = 1e6 / len(conversations)
    row = {
        "MB": path.stat().st_size / 1e6,
        "rowcast": ours * each,
        "apply_chat_template": theirs * each,
    }
    bench.add("Chats with a mask, µs each", row | against(theirs / ours, 10))


def run(bench: Bench) -> None:
    texts = list(_documents(bench.megabytes))
    size = sum(len(text.encode()) for text in texts)
    print(f"\n{size / 1e6:.0f} MB of text in {len(texts):,} documents")
    plain = _write(bench.folder / "corpus.jsonl", "text", texts)
    _first_passes(bench, plain, size)
    _memory(bench, plain)
    _packing(bench, _write(bench.folder / "corpus.jsonl.gz", "text", texts))
    _chats(bench, texts)
