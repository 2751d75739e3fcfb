"""Training speed with batches grouped by length, against random batches padded to 384 tokens.

    python benchmarks/padding.py [MODEL] [BATCHES]

Both ways take the same model through the same training step, in turns. A few grouped batches would be a
poor sample of an epoch, so they are taken at even steps through the epoch's range of lengths.
"""

import random
import sys
import time

from baselines.reader.corpora import open_split, training_corpus
from baselines.reader.model import Design, Reader
from baselines.reader.settings import Runtime, Settings
from baselines.reader.text_form import TextForm
from baselines.training.batches import shuffled_batches
from baselines.training.hardware import find_hardware
from baselines.training.loop import Trainer


def main(model="distilbert/distilbert-base-multilingual-cased", batches="6"):
    settings, count = Settings(model=model), int(batches)
    reader = Reader.load(settings.model_id, Design(settings.max_length, settings.stride, TextForm()))
    trainer = Trainer(reader.head, settings.schedule(0), Runtime(), find_hardware())
    pairs = training_corpus(open_split(settings.train)).pairs
    windows = [window for pair in pairs for window in reader.encoder.encode(pair).windows]
    epoch = sorted(
        shuffled_batches(windows, settings.batch_size, "0"), key=lambda b: len(b) * max(map(len, b))
    )

    def seconds(batch, pad_to):
        reader.head.pad_to = pad_to
        start = time.perf_counter()
        trainer.step(batch, settings.lr).item()
        return time.perf_counter() - start

    seconds(epoch[-1], settings.max_length)  # warm up
    grouped = padded = 0.0
    for at in range(count):
        grouped += seconds(epoch[int((at + 0.5) * len(epoch) / count)], None)
        padded += seconds(random.Random(at).sample(windows, settings.batch_size), settings.max_length)
    pairs_timed = len(pairs) * count / len(epoch)
    print(f"grouped by length: {pairs_timed / grouped:.2f} pairs a second")
    print(f"padded to {settings.max_length}: {pairs_timed / padded:.2f} pairs a second")
    print(f"{padded / grouped:.2f} times as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
