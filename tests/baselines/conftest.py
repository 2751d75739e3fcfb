from functools import cache
from importlib.util import find_spec

import pytest

from tests.baselines.support import train
from tests.support import SAMPLE, unavailable


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Folders of randomly initialised models, by architecture, that read one letter at a time."""
    if not all(map(find_spec, ("torch", "transformers", "accelerate"))):
        unavailable("needs the extra `baselines`")
    import torch
    import transformers

    torch.set_num_threads(1)
    letters = sorted({c for pair in SAMPLE for c in pair.passage + pair.question if c != " "} | {"+"})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    tokenizer = transformers.BertTokenizer(vocab={p: i for i, p in enumerate(pieces)}, do_lower_case=False)
    size = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    folders = {}
    for name, config in ("bert", transformers.BertConfig), ("electra", transformers.ElectraConfig):
        folders[name] = tmp_path_factory.mktemp(name)
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config(vocab_size=len(pieces), **size)).save_pretrained(
            folders[name]
        )
        tokenizer.save_pretrained(folders[name])
    return folders


@pytest.fixture(scope="session")
def trained_with(tiny, tmp_path_factory):
    """Gives the folder and the outcome of the usual training with these options. Tests only read it."""

    @cache
    def once(*options):
        out = tmp_path_factory.mktemp("trained")
        done = train(tiny["bert"], out, *options)
        assert done.code == 0, done.err
        return out, done

    return once
