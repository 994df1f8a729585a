// gaps DEPTH SECONDS: reads the clock in a tight loop, DEPTH frames down, and prints the gaps that
// it saw. Each is time that an interrupt or a signal handler took from the program.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"

enum {
	SHORTEST_GAP_NS = 2000,
	LONGEST_GAP_NS = 500000, // In a longer one, some other process had the CPU.
	BUCKET_NS = 50,
	FRAME_BYTES = 256,
};

static uint32_t buckets[LONGEST_GAP_NS / BUCKET_NS];
static int64_t gap_count;
static int64_t gap_total_ns;
static int64_t running_ns;

static void watch_clock(int64_t wanted_ns)
{
	for (int64_t before = read_ns(CLOCK_MONOTONIC); running_ns < wanted_ns;) {
		int64_t gap = read_ns(CLOCK_MONOTONIC) - before;
		before += gap;
		if (gap >= LONGEST_GAP_NS)
			continue;
		running_ns += gap;
		if (gap >= SHORTEST_GAP_NS) {
			buckets[gap / BUCKET_NS]++;
			gap_count++;
			gap_total_ns += gap;
		}
	}
}

// Four functions take turns, so that neighbouring frames have different unwinding rules.
#define LEVEL(name, next, extra_bytes)                                           \
	static int next(long depth, int64_t wanted_ns);                          \
	__attribute__((noinline)) static int name(long depth, int64_t wanted_ns) \
	{                                                                        \
		volatile char locals[FRAME_BYTES + (extra_bytes)];               \
		locals[0] = 0;                                                   \
		if (depth > 1)                                                   \
			return next(depth - 1, wanted_ns) + locals[0];           \
		watch_clock(wanted_ns);                                          \
		return locals[0];                                                \
	}
// NOLINTBEGIN(readability-redundant-declaration)
LEVEL(first, second, -48)
LEVEL(second, third, -16)
LEVEL(third, fourth, 16)
LEVEL(fourth, first, 48)
// NOLINTEND(readability-redundant-declaration)

static int64_t median_gap_ns(void)
{
	int64_t bucket = 0;
	for (int64_t seen = buckets[0]; 2 * seen < gap_count;)
		seen += buckets[++bucket];
	return bucket * BUCKET_NS + BUCKET_NS / 2;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	int status = first(strtol(argv[1], NULL, 10), (int64_t)(strtod(argv[2], NULL) * 1e9));
	printf("{\"count\": %" PRId64 ", \"median_ns\": %" PRId64 ", \"total_ns\": %" PRId64
	       ", \"running_ns\": %" PRId64 "}\n",
	       gap_count, median_gap_ns(), gap_total_ns, running_ns);
	return status;
}
