"""What a server may leave around a reply: the prompt, the model's reasoning, and its chat tokens."""

from __future__ import annotations

import re

from qrcd_eval.arabic.letters import SPECIAL_TOKEN
from qrcd_eval.quran.marks import blanked

_THINKING = r"(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|analysis|scratchpad)"
_OPENS = re.compile(
    rf"[<\[◁]{_THINKING}[>\]▷]|<\|channel\|?>\s?(?:analysis|thought)|<\|(?:begin|start)\w{{0,4}}_th\w{{4,6}}\|>",
    re.I,
)
_CLOSES = re.compile(
    rf"[<\[◁]/{_THINKING}[>\]▷]|<channel\|>|<\|channel\|>final|assistantfinal|<\|end\w{{0,4}}_th\w{{4,6}}\|>"
    r"|\.\.\.done thinking\.",
    re.I,
)
_FOLDED = re.compile(r"\A\s*+<details.*?</details>(?=\s*+\S)", re.S)
"""A chat's page folds the reasoning away above the reply."""
_ROLE = r"(?:^|(?<=[>\n]))(?:#{{1,3}} )?(?:{0})(?::|(?=\r?\n|<\|))|<[|｜](?:{0})[|｜]>"
_MODEL_TURN = re.compile(_ROLE.format("assistant|model(?!:)") + r"|\[/INST\]", re.I)
_USER_TURN = re.compile(_ROLE.format("user|human|system") + r"|\[INST\]", re.I)


def final_text(reply: str) -> str:
    """What the model said to the user. All else becomes white space, so that offsets still hold.

    A reply that opens with a user's turn echoes the prompt, examples and all, so its last turn counts. A
    user's turn that comes later is one that the model went on to invent.
    """
    asked, answered = _USER_TURN.search(reply), list(_MODEL_TURN.finditer(reply))
    if asked and not SPECIAL_TOKEN.sub("", reply[: asked.start()]).strip():
        reply = blanked(reply, [(0, answered[-1].end() if answered else 0)])
    elif asked:
        reply = reply[: asked.start()]
    # Servers may drop a block's opening tag, and a reply that is cut off lacks the closing one.
    blocks, at = [], 0
    for close in _CLOSES.finditer(reply):
        opening = _OPENS.search(reply, at, close.start())
        blocks.append((opening.start() if opening else at, at := close.end()))
    if opening := _OPENS.search(reply, at):
        blocks.append((opening.start(), len(reply)))
    reply = blanked(reply, blocks, "\n")
    reply = _FOLDED.sub(lambda block: "\n" * len(block[0]), reply, count=1)
    for tokens in (_MODEL_TURN, SPECIAL_TOKEN):
        reply = blanked(reply, (token.span() for token in tokens.finditer(reply)), "\n")
    return reply
