// Hashes runs of bytes with xxHash, compiled in so that WebAssembly has it too.
#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tk_hash_bytes(const void *data, size_t size)
{
	return XXH3_64bits(data, size);
}
