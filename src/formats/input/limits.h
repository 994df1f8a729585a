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
#define TK_MAX_UNPACKED_BYTES ((uint64_t)64 << 30)
// Past this size, a file may unpack to no more than this many times its own size.
#define TK_ANY_RATIO_BYTES ((uint64_t)512 << 20)
#define TK_MAX_UNPACKED_RATIO 500
#define TK_MAX_PACKING_LAYERS 3
// Those past it are left out.
#define TK_MAX_MARKER_FIELDS 1000
