"""JSLB, the binary container of samply and the Firefox Profiler."""

import gzip
import struct

import pytest

from examples import processed
from examples_jslb import JSON_TYPE, NUMBER_TYPES, Slab, container, in_slabs, jslb


@pytest.mark.parametrize("version", [70, 75])
def test_it_gives_the_same_profile_as_the_json(opened, version):
    wanted = opened.exported(processed(version))
    assert opened.exported(jslb(in_slabs(version), separators=(",", ":"))) == wanted
    assert opened.exported(gzip.compress(jslb(in_slabs(version), True, indent=1))) == wanted


@pytest.mark.parametrize("code", NUMBER_TYPES)
def test_every_type_of_number(opened, code):
    profile = in_slabs(code=code)
    weight = -100 if code.islower() else 200
    profile["threads"].value[0]["samples"]["weight"] = Slab([weight, 1, 3], code)
    assert opened.stacks(jslb(profile), "--state=all") == {"main;draw": weight + 1, "main;wait": 3}


def test_a_name_that_looks_like_a_reference_stays(opened):
    profile = in_slabs()
    profile["shared"]["stringArray"].value[1] = '{"$s":0}'
    assert opened.stacks(jslb(profile)) == {'main;{"$s":0}': 2}


def test_a_cut_file_keeps_its_whole_threads(opened):
    profile = in_slabs()
    threads = profile.pop("threads").value
    later = {
        **threads[0],
        "tid": "11",
        "samples": {"stack": [1] * 50, "time": Slab(range(50), "d")},
    }
    whole = jslb({**profile, "threads": [threads[0], later]}, root_first=True)
    assert opened.stacks(whole) == {"main;draw": 52}
    cut = whole[:-100]
    assert opened.stacks(cut) == {"main;draw": 2}
    info = opened.report("info", cut)
    assert not info["complete"]
    assert f"cut short at byte {len(cut)}" in info["warnings"][0]


def test_a_file_cut_before_its_root_is_refused(opened):
    whole = jslb(in_slabs())
    for size in [7, 19, 30, 400, len(whole) - 900]:
        assert "cut short" in opened.refusal(whole[:size]), size


def test_an_error_in_the_json_has_its_offset_in_the_file(opened):
    content = jslb(in_slabs()).replace(b'"weightType"', b'"weightTyp"!')
    assert f"byte {content.index(b'!', 200)}: expected ':'" in opened.refusal(content)


def doubling(levels):
    slabs = [(JSON_TYPE, b'[{"$s":%d},{"$s":%d}]' % (i + 2, i + 2)) for i in range(levels)]
    return container([(JSON_TYPE, b'{"meta":{"$s":1}}'), *slabs, (JSON_TYPE, b"[]")])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"\xdc\xdfJSLB\1\0" + struct.pack("<III", 2, 0, 0), "version 2"),
        (container([(JSON_TYPE, b"{}")], root=1), "byte 16: the root"),
        (container([(0, b"{}")]), "byte 20: the root of the JSLB file is not JSON"),
        (container([(JSON_TYPE, b"{}"), (11, b"")]), "byte 32: JSLB slab 1 has the type 11"),
        (container([(JSON_TYPE, b"{}"), (7, b"123")]), "in the middle of a number"),
        (container([(JSON_TYPE, b'{"meta":{"$s":9}}')]), "byte 40: the JSLB file refers to a slab"),
        (container([(JSON_TYPE, b'{"meta":{"$s":0}}'), (0, bytes(9999))]), "limit of 32 levels"),
        (doubling(28), "limit of 4 times its size"),
        (container([(JSON_TYPE, b'{"a":1}')]), "not a profile"),
    ],
    ids=range(9),
)
def test_a_malformed_file_says_where(opened, content, words):
    assert words in opened.refusal(content)
