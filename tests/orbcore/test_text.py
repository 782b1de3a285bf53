import sys

from orbcore.text import _UNPRINTABLE, printable


def test_the_short_cut_lets_nothing_through():
    every = "".join(map(chr, range(sys.maxunicode + 1)))
    for character in "".join(_UNPRINTABLE.findall(every)):
        for text in f"a{character}b", f"a {character}":
            assert printable(text) == _UNPRINTABLE.sub(" ", text)
    others = _UNPRINTABLE.sub("", every)
    assert printable(others) == others
