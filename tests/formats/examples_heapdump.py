"""Heap dumps in the forms that jemalloc and gperftools write, of a program that is not here."""

MAPPINGS = """
MAPPED_LIBRARIES:
00400000-00401000 r--p 00000000 fe:00 7 /absent/app
00401000-00402000 r-xp 00001000 fe:00 7 /absent/app
7f0000000000-7f0000001000 r-xp 00000000 fe:00 8 /absent/libjemalloc.so.2
7f0000002000-7f0000003000 rw-p 00000000 00:00 0
"""
JEMALLOC = (
    """\
heap_v2/1024
  t*: 5: 5120 [0: 0]
  t0: 1: 1024 [0: 0] main
  t1: 3: 3072 [0: 0]
@ 0x7f0000000011 0x401021 0x401031
  t*: 5: 5120 [0: 0]
  t0: 1: 1024 [0: 0]
  t1: 3: 3072 [0: 0]
"""
    + MAPPINGS
)
GPERFTOOLS = (
    """\
heap profile:      3:      300 [     9:     1500] @ heapprofile
     3:      300 [     5:      500] @ 0x00401021 0x00401031
     0:        0 [     4:     1000] @ 0x00401031
"""
    + MAPPINGS
)
SYMBOLS = """\
--- symbol
binary=/absent/app
0x00007f0000000011 prof_backtrace
0x0000000000401020 parse--Cursor::operator--
0x0000000000401030 main
---
--- heap
"""


def seeds():
    return [dump.encode() for dump in (JEMALLOC, GPERFTOOLS, SYMBOLS + JEMALLOC)]
