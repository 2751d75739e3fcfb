"""Rebuild the package's generated resources.

    python tools/build_resources.py REFERENCE

REFERENCE holds `farasa/segments.tsv`, `farasa/words.txt` and the QRCD files in `data/`.
"""

import gzip
import json
import sys
from collections import Counter
from pathlib import Path

from qrcd_eval.arabic.segmenters import strip_prefixes
from qrcd_eval.io import TextFile
from qrcd_eval.tasks.reading.gold import CATALOG, read_gold
from qrcd_eval.tasks.retrieval import catalog as retrieval
from qrcd_eval.tasks.retrieval.gold import content_checksum, read_qrels, read_texts
from qrcd_eval.tasks.whole import task as whole

PACKAGE = Path(__file__).parent.parent / "qrcd_eval"


def write_table(farasa: Path) -> None:
    """Keep only the pieces whose stem differs from them: the rest stand for themselves."""
    rows = (line.split("\t") for line in (farasa / "segments.tsv").read_text("utf-8").splitlines())
    stems = {piece: strip_prefixes(segmented) for piece, segmented in rows}
    table = "\n".join(f"{piece}\t{stem}" for piece, stem in stems.items() if piece != stem)
    for name, content in ("stems.tsv", table.encode()), ("words.txt", (farasa / "words.txt").read_bytes()):
        (PACKAGE / "arabic/resources" / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


def write_index(data: Path) -> None:
    """For each split: its pairs by question number, and the input pairs that its gold leaves out."""
    lines = []
    for name, files in CATALOG.splits.items():
        judged, given = (
            read_gold(TextFile.read(f.shipped or data / f.name)).pairs for f in (files.gold, files.input)
        )
        entry = {
            "questions": Counter(pair.question_id for pair in judged.values()),
            "unjudged": sorted(given.keys() - judged.keys()),
        }
        lines.append(f"{json.dumps(name)}: {json.dumps(entry, sort_keys=True)}")
    (PACKAGE / "tasks/reading/resources/index.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write_retrieval(data: Path) -> None:
    """The ids of the questions and passages, and the checksums by which a file saved again is known."""
    index, contents = {}, {}
    for name, files in retrieval.CATALOG.splits.items():
        judged = read_qrels(TextFile.read(data / files.gold.name))
        given = read_texts(TextFile.read(data / files.input.name))
        index[name] = {
            "questions": dict.fromkeys(judged, 1),
            "unjudged": sorted(given.keys() - judged.keys()),
        }
        contents |= {content_checksum(judged): files.gold.sha256, content_checksum(given): files.input.sha256}
    passages = read_texts(TextFile.read(data / retrieval.COLLECTION.name))
    (retrieval.RESOURCES / "index.json").write_text(json.dumps(index) + "\n")
    same_questions = {name.replace("retrieval", "whole"): entry for name, entry in index.items()}
    whole.CATALOG.index_file.write_text(json.dumps(same_questions) + "\n")
    (retrieval.RESOURCES / "contents.json").write_text(json.dumps(contents, indent=1) + "\n")
    (retrieval.RESOURCES / "passage-ids.txt").write_text(" ".join(passages) + "\n")


if __name__ == "__main__":
    write_table(Path(sys.argv[1]) / "farasa")
    write_index(Path(sys.argv[1]) / "data")
    write_retrieval(Path(sys.argv[1]) / "data")
