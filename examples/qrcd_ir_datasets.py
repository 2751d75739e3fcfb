"""The retrieval task as an ir_datasets dataset, for PyTerrier and other tools that take one."""

from pathlib import Path

import ir_datasets

from qrcd_eval import load_split


def dataset(split, folder):
    """A question without an answer has one judgment, of the document -1."""
    data, folder = load_split(split), Path(folder)
    tables = {
        "docs_tsv": data.passages.items(),
        "queries_tsv": data.questions.items(),
        "qrels_trec": [(q, 0, doc, grade) for q, docs in data.qrels.items() for doc, grade in docs.items()],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        (folder / name).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")
    return ir_datasets.create_dataset(**{name: str(folder / name) for name in tables})
