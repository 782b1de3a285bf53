"""Public test suites, where they are at hand."""

import ast
import codecs
import re

import pytest
from w3lib.encoding import resolve_encoding

from crawler.extraction.page import extract
from crawler.robots import Robots
from crawler.urls import resolve
from tests.corpus import SHARED

pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason=f"the suites are not in {SHARED}")

_FIELD = re.compile(r'(\w+):\s*((?:"(?:[^"\\]|\\.)*"\s*)+|\w+)')


def robots_expectations():
    for path in sorted((SHARED / "robotstxt").glob("*.textproto")):
        cases = []
        for name, value in _FIELD.findall(re.sub(r"(?m)^#.*", "", path.read_text("latin-1"))):
            if value.startswith('"'):
                value = ast.literal_eval(f"({value})").encode("latin-1")
            if name == "robotstxt":
                text = value
            elif name == "testurl":
                cases.append({"file": path.name, "text": text, "url": value.decode()})
            else:
                cases[-1][name] = value
        yield from (case for case in cases if case.get("test_type") != "GOOGLE_SPECIFIC")


def test_the_expectations_of_rfc_9309():
    cases, wrong = list(robots_expectations()), []
    for case in cases:
        robots = Robots(case["text"], case["useragent"].decode().lower())
        url = resolve(case["url"], "") or case["url"]
        if robots.allows(url) != (case["expected_outcome"] == "ALLOWED"):
            wrong.append((case["file"], case["text"], case["useragent"], case["url"]))
    assert (len(cases), wrong) == (124, [])


def test_the_encodings_of_html5lib():
    texts = b"\n".join(path.read_bytes() for path in sorted(SHARED.glob("html5lib-encoding/*.dat")))
    cases, wrong = re.findall(rb"(?s)#data\n(.*?)\n#encoding\n(\S+)", texts), []
    probe = b"El se\xf1or espa\xf1ol, ma\xf1ana"  # each of the encodings reads it differently
    for markup, label in cases:
        expected = codecs.decode(probe, resolve_encoding(label.decode()), "replace")
        ending = b"\"'>--></script></style></title></textarea><p>"
        if expected not in extract("http://a.test/", markup + ending + probe).text.decode():
            wrong.append((markup[:150], label))
    assert (len(cases), wrong) == (81, [])
