"""The usual ways to write a verse with its reference. benchmarks/every_verse.py tries them all."""

from qrcd_eval import find_quotes
from qrcd_eval.arabic.letters import WORD
from qrcd_eval.quran.text import Reference, load_quran, sura_names, vowelled

MARKS = ["﴿%s﴾", "{%s}", "«%s»", '"%s"', "“%s”", "(%s)", "((%s))"]
REFERENCES = [
    "({sura}:{verse})",
    "[{name}: {verse}]",
    "(سورة {name}، الآية {eastern})",
    "({name} {verse})",
    "{name}/{verse}",
    "(Surah {latin}, verse {verse})",
]
_EASTERN = str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")


def spellings(uthmani):
    """Each verse in plain, vowelled and Uthmani spelling."""
    spelt = {}
    lines = uthmani.read_text("utf-8").splitlines()
    for (sura, number, plain), line in zip(load_quran(), lines, strict=False):
        verse, text = Reference(sura, number, number), line.rpartition("|")[2]
        has_basmala = number == 1 and sura not in (1, 9)
        spelt[verse] = plain, vowelled(verse), text.split(" ", 4)[-1] if has_basmala else text
    return spelt


def fault(verse, spelt, marks, reference):
    """What is wrong with the reading of that text, if anything."""
    names = sura_names()[verse.sura - 1]
    cited = reference.format(
        sura=verse.sura,
        verse=verse.first,
        eastern=str(verse.first).translate(_EASTERN),
        name=names[0],
        latin=next(filter(str.isascii, names)),
    )
    text = f"{marks % spelt} {cited}"
    quotes = find_quotes(text)
    found = [(WORD.findall(q.text), q.alignment.reference, q.cited, q.is_faulty) for q in quotes]
    right = found == [(WORD.findall(spelt), str(verse), str(verse), False)]
    return None if right else f"{verse} {text}: {quotes}"
