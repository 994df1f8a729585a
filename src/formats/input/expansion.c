// Keeps a small compressed file from taking much time or memory.
#include "formats/input/expansion.h"

#include <malloc.h>

#include "formats/input/limits.h"

enum {
	// Asking malloc takes time, and a file that is compressed less cannot be far worse than a
	// plain one.
	LEAST_RATIO_TO_MEASURE_MEMORY = 20,
};

// Every reader has tables of its own, so only malloc knows the sum.
static uint64_t heap_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
	struct mallinfo2 heap = mallinfo2();
	return heap.uordblks + heap.hblkhd;
#else
	// These wrap at 4 GiB, past which the other limits still hold.
	struct mallinfo heap = mallinfo();
	return (uint64_t)(unsigned)heap.uordblks + (unsigned)heap.hblkhd;
#endif
}

void tk_expansion_start(struct tk_expansion *used)
{
	used->heap_before = heap_bytes();
}

static struct tokay_error *past_limit(const char *what, uint64_t free_bytes, unsigned ratio)
{
	return tk_error("%s more than the limit of %d MiB plus %u times its compressed size; if it "
			"really is a profile, unpack it first",
			what, (int)(free_bytes >> 20), ratio);
}

// A stretch that keeps within the ratio earns nothing for later ones, or padding at the start of a
// file would raise the limit for the rest.
static struct tokay_error *check_size(struct tk_expansion *used, uint64_t packed, uint64_t unpacked,
				      unsigned ratio)
{
	uint64_t free_bytes = used->nested ? TK_NESTED_FREE_BYTES : TK_UNPACKED_FREE_BYTES;
	ratio = used->nested ? TK_NESTED_RATIO : ratio;
	uint64_t excess = used->excess + unpacked - used->unpacked;
	used->excess = excess - TK_MIN(excess, (packed - used->packed) * ratio);
	used->packed = packed;
	used->unpacked = unpacked;
	if (used->excess <= free_bytes)
		return NULL;
	return past_limit(used->nested ? "holds compressed data of" : "unpacks to", free_bytes,
			  ratio);
}

struct tokay_error *tk_expansion_check(struct tk_expansion *used, struct tk_expansion_state now)
{
	if (now.unpacked > TK_MAX_UNPACKED_BYTES)
		return tk_error("unpacks to more than the limit of %d GiB",
				(int)(TK_MAX_UNPACKED_BYTES >> 30));
	TK_TRY(check_size(used, now.packed, now.unpacked + used->extra_bytes, now.max_ratio));
	if (now.held > TK_HELD_FREE_BYTES + now.max_ratio * now.packed)
		return past_limit("has a part that must be read at once, and that unpacks to",
				  TK_HELD_FREE_BYTES, now.max_ratio);
	uint64_t allowed = now.window_bytes + TK_MEMORY_FREE_BYTES + TK_MEMORY_RATIO * now.packed;
	if (used->heap_before && now.unpacked / LEAST_RATIO_TO_MEASURE_MEMORY > now.packed &&
	    heap_bytes() > used->heap_before + allowed)
		return past_limit("takes, in memory,", TK_MEMORY_FREE_BYTES, TK_MEMORY_RATIO);
	return NULL;
}
