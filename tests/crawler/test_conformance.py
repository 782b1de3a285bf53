"""Public test suites, where they are at hand."""

import ast
import codecs
import re

import pytest
from w3lib.encoding import resolve_encoding

from crawler.extract.html import extract
from crawler.policies.robots import Robots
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
            wrong.append(case["url"])
    # These three expect URLs to be compared as written. Section 2.2.2 says otherwise.
    as_written = ["http://foo.bar/foo/bar/ツ"] * 2 + ["http://foo.bar/foo/bar/baz"]
    assert (len(cases), wrong) == (124, as_written)


def test_the_encodings_of_html5lib():
    texts = b"\n".join(path.read_bytes() for path in sorted(SHARED.glob("html5lib-encoding/*.dat")))
    cases, wrong = re.findall(rb"(?s)#data\n(.*?)\n#encoding\n(\S+)", texts), []
    probe = b"El se\xf1or espa\xf1ol, ma\xf1ana"  # each of the encodings reads it differently
    for markup, label in cases:
        expected = codecs.decode(probe, resolve_encoding(label.decode()), "replace")
        ending = b"\"'>--></script></style></title></textarea><p>" * 2
        if expected not in extract("http://a.test/", markup + ending + probe).text.decode():
            wrong.append(markup)
    w3lib_misreads = [*[b'"Content-Type "'] * 2, b"<script>", b"<script ", b"<style ", b"='utf-8'"]
    assert (len(cases), len(wrong)) == (81, len(w3lib_misreads)), wrong[6:]
    assert all(map(bytes.__contains__, wrong, w3lib_misreads, strict=True))
