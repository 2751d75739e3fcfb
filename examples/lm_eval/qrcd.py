"""The items of any split, each with the prompt that `baselines prompt` would send."""

from datasets import Dataset

from qrcd_eval import load_split
from qrcd_eval.prompting.prompts import Prompts


def items(split, **_):
    prompts = Prompts(load_split(split, answers=False))
    rows = [
        {"id": item.id, "prompt": "\n\n".join(turn["content"] for turn in prompts.messages(item))}
        for item in prompts.items
    ]
    return {"test": Dataset.from_list(rows)}
