"""A reader's training step beside the bare encoder's, on the same batches.

    python benchmarks/training_step.py [MODEL] [BATCHES] [DEVICE]

The bare step gets inputs that are already on the device, takes the mean of its logits as the loss, and
then clips and updates as a reader does. Each kind of step runs over all batches without a pause, as in
training. A GPU's time is read from the clock, and a CPU's is CPU time. The batches are taken at even
steps through an epoch's range of lengths.

Operator calls are counted on the shortest batch. They need no GPU, and each costs a GPU about the same
time to launch, however little it computes.
"""

import sys
import time

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from baselines.reader.corpora import open_split, training_corpus
from baselines.reader.features import TextForm
from baselines.reader.folder import Design
from baselines.reader.model import Reader
from baselines.reader.settings import Runtime, Settings
from baselines.training.batches import collate, shuffled_batches
from baselines.training.hardware import find_hardware
from baselines.training.loop import MAX_GRADIENT_NORM, Trainer, freeze


class Counter(TorchDispatchMode):
    calls = 0

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        self.calls += 1
        return operator(*args, **kwargs or {})


def main(model="mminilm", batches="6", device="auto"):
    settings, count, hardware = Settings.of({"model": model}), int(batches), find_hardware(device)
    design = Design.of(settings, TextForm())
    reader = Reader.load(settings.model_id, design, dropout=settings.dropout)
    head, where = reader.head, hardware.group.device
    freeze(head.model, settings.freeze_embeddings)
    trainer = Trainer(head, settings.schedule(0), Runtime(), hardware)
    pairs = training_corpus(open_split(settings.train)).pairs
    passages = [passage for pair in pairs for passage in head.examples(reader.encoder.encode(pair))]
    epoch = sorted(shuffled_batches(passages, settings.batch_size, "0"), key=lambda b: sum(map(len, b)))
    chosen = [epoch[int((at + 0.5) * len(epoch) / count)] for at in range(count)]
    inputs = [collate([w.inputs for p in b for w in p.encoded.windows], head.pad_id, where) for b in chosen]
    weights = [weight for weight in head.model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=1e-6, weight_decay=0.0, fused=where.type != "mps")

    def bare(at):
        mixed = torch.autocast(where.type, hardware.dtype, enabled=hardware.dtype != torch.float32)
        with mixed, hardware.attention():
            output = head.model(**inputs[at])
        loss = (output.start_logits + output.end_logits).float().mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM)
        optimizer.step()
        optimizer.zero_grad()
        return loss

    clock = time.process_time if where.type == "cpu" else time.perf_counter
    steps = {"bare encoder": bare, "span reader": lambda at: trainer.step(chosen[at], 1e-6)}
    print(f"{settings.model_id} on {hardware}")
    seconds = []
    head.train()
    for name, step in steps.items():
        for at in range(count):  # kernels are prepared for each new shape
            step(at)
        with Counter() as counter:
            loss = step(0)
        loss.item()
        start = clock()
        losses = [step(at) for at in range(count)]
        losses[-1].item()  # waits for the device
        seconds.append((clock() - start) / count)
        print(f"{name}: {1000 * seconds[-1]:.0f} ms a step, {counter.calls} operator calls")
    print(f"{seconds[1] / seconds[0]:.2f} times the bare step")


if __name__ == "__main__":
    main(*sys.argv[1:])
