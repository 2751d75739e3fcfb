import datetime
from typing import Annotated, Literal

import pytest
from pydantic import Field, field_validator, model_validator

from qrcd_eval import QrcdError
from qrcd_eval.records import Many, Record
from tests.support import write


class Part(Record):
    name: str
    size: Annotated[int, Field(ge=1)] | None = None
    rate: float = 0.5

    @field_validator("name")
    @classmethod
    def _lower(cls, name):
        if not name.islower():
            raise ValueError("must be in lower case")
        return name

    @model_validator(mode="after")
    def _whole(self):
        if self.size == 13:
            raise ValueError("no part has that size")
        return self


class Whole(Record):
    VERSION = 2
    title: str = ""
    kind: Literal["a", "b"] = "a"
    tags: Many[str] = ()
    day: datetime.date | None = None
    either: int | str = 0
    parts: Many[Part] = ()
    named: dict[str, Part] = Field(default_factory=dict)

    @classmethod
    def upgraded(cls, content, version):
        return {"title": content["heading"]} if version == 1 else content


def test_toml_and_json_give_the_same_record(tmp_path):
    toml = write(tmp_path / "a.toml", 'version = 2\ntags = ["x"]\n[[parts]]\nname = "p"\nrate = 1\n')
    json = write(tmp_path / "a.json", '{"version": 2, "tags": ["x"], "parts": [{"name": "p", "rate": 1}]}')
    assert Whole.read(toml) == Whole.read(json) == Whole(tags=("x",), parts=(Part(name="p", rate=1.0),))


def test_an_earlier_version_is_upgraded_and_a_later_one_refused(tmp_path):
    assert Whole.read(write(tmp_path / "a.toml", 'version = 1\nheading = "h"')).title == "h"
    with pytest.raises(QrcdError, match="later release"):
        Whole.read(write(tmp_path / "a.toml", "version = 3"))
    with pytest.raises(QrcdError, match="version = 2"):
        Whole.read(write(tmp_path / "a.toml", 'title = "h"'))
    with pytest.raises(QrcdError, match="gives no version"):
        Whole.read(write(tmp_path / "a.json", "[]"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title = 3", ": title must be text in quotes."),
        ('Titel = "x"', ": unknown key Titel; did you mean title?"),
        ("zzz = 1", ": unknown key zzz; the keys are title, kind, tags, day, either, parts, named."),
        ('kind = "c"', ': kind must be a or b, not "c".'),
        ('tags = "x"', ": tags must be a list, with each item text in quotes."),
        ("tags = [1, 2]", ": tags must be a list, with each item text in quotes."),
        ('day = "2024-05-31"', ": day must be a date without quotes, such as 2024-05-31."),
        ("either = 0.5", ": either must be a whole number or text in quotes."),
        ("parts = [1]", ", [[parts]] 1: it must be a table."),
        ("[[parts]]", ", [[parts]] 1: name is missing; give it as text in quotes."),
        ('[[parts]]\nnmae = "x"', ", [[parts]] 1: unknown key nmae; did you mean name?"),
        ('[named.x]\nname = "X"', ", [named.x]: name must be in lower case."),
        ('[named.x]\nname = "x"\nsize = 0', ", [named.x]: size must be at least 1."),
        ('[named.x]\nname = "x"\nsize = true', ", [named.x]: size must be a whole number."),
        ('[named.x]\nname = "x"\nrate = nan', ", [named.x]: rate must be a number."),
        ('[named.x]\nname = "x"\nsize = 13', ", [named.x]: no part has that size."),
        (
            'title = 1\n[[parts]]\nname = "X"',
            " has 2 mistakes: (1) title must be text in quotes. (2) [[parts]] 1: name must be in lower case.",
        ),
    ],
)
def test_mistakes_are_named_in_plain_words(tmp_path, text, message):
    path = write(tmp_path / "a.toml", f"version = 2\n{text}")
    with pytest.raises(QrcdError) as caught:
        Whole.read(path)
    assert str(caught.value) == f"{path}{message}"


def test_a_toml_error_shows_what_is_invisible(tmp_path):
    with pytest.raises(QrcdError, match=r"line 2.*team\\xa0= 1"):
        Whole.read(write(tmp_path / "a.toml", "version = 1\nteam\xa0= 1\n"))
