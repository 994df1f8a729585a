// How far an imported file may go. Each limit is far above any real profile, and docs/formats.md
// states it.
#pragma once

#include <stdint.h>

#define TK_MAX_STACK_DEPTH 1000000
#define TK_MAX_JSON_NESTING 1000000
// One line, or one JSON string.
#define TK_MAX_TOKEN_BYTES ((size_t)256 << 20)
// A format that is read whole, not streamed.
#define TK_MAX_WHOLE_BYTES ((uint64_t)4 << 30)
// Of JSLB's slabs within slabs, and of the bytes that they refer to for each byte of the file.
#define TK_MAX_SLAB_NESTING 32
#define TK_MAX_SLAB_REUSE 4
// The calls that are inlined at one address of a pprof profile.
#define TK_MAX_PPROF_INLINED_CALLS 1000
// Those past it are left out.
#define TK_MAX_MARKER_FIELDS 1000

// The rest are for gzip and zstd.
#define TK_MAX_PACKING_LAYERS 3
#define TK_MAX_UNPACKED_BYTES ((uint64_t)64 << 30)

// Each of these limits is FREE_BYTES, plus RATIO times the compressed bytes read so far. A file
// that is all repetition is thus refused soon after the free bytes, however long it is.

// What any stretch of the file unpacks to. This bounds the time. The text of perf script for a loop
// 127 frames deep has a ratio of 240 with gzip, which cannot pass 1,032, and of 1,400 with zstd.
#define TK_UNPACKED_FREE_BYTES ((uint64_t)128 << 20)
#define TK_MAX_UNPACKED_RATIO 500
#define TK_MAX_ZSTD_RATIO 3000
// A line takes some time however short it is, so it counts as at least this.
#define TK_LEAST_LINE_BYTES 16
// For the same reason, these count as this much more than they are: a JSON object, a number that
// has an exponent or too many digits for a double, and a line of perf script that starts a sample.
#define TK_SLOW_PART_BYTES 32
// The unpacked bytes that are needed at once: a line, a JSON string, a file that is read whole.
// The ratios are those above.
#define TK_HELD_FREE_BYTES ((uint64_t)32 << 20)
// The memory that a reader fills from those bytes.
#define TK_MEMORY_FREE_BYTES ((uint64_t)192 << 20)
#define TK_MEMORY_RATIO 200
// What unpacks to compressed data again, which a recording is too.
#define TK_NESTED_FREE_BYTES ((uint64_t)2 << 20)
#define TK_NESTED_RATIO 20
