"""Runs the pages in a JSON file. A page's snippets share a folder and their names."""

import json
import os
import subprocess
import sys
from pathlib import Path

import rowcast as rc

listed = Path(sys.argv[1])
for page, snippets in json.loads(listed.read_text()).items():
    (folder := listed.with_name(page)).mkdir()
    os.chdir(folder)
    names = {"__name__": "snippet"}
    for number, (language, text) in enumerate(snippets):
        if language == "python":
            # TensorFlow reads the source of some functions.
            (source := folder.with_name(f"{page}-{number}.py")).write_text(text)
            exec(compile(text, source, "exec"), names)
        elif language == "sh":
            prelude = f'rowcast() {{ "{sys.executable}" -m rowcast "$@"; }}\n'
            subprocess.run(["bash", "-ec", prelude + text], check=True)
        elif language == "json":
            rc.Schema.from_json(text)
        else:
            assert language in ("make", "text"), (page, language)
