// Address ranges, which may nest or overlap, searched by an address within them.
#include "symbols/ranges.h"

#include "base/search.h"

void tk_ranges_release(struct tk_ranges *ranges)
{
	TK_CLEAR(ranges->rows);
}

void tk_ranges_add(struct tk_ranges *ranges, uint64_t start, uint64_t end, uint64_t value)
{
	TK_PUSH(ranges->rows, {.start = start, .end = end, .value = value});
}

enum {
	DIGIT_BITS = 8,
	DIGITS = 1 << DIGIT_BITS
};

static void sort_by_digit(const struct tk_range *from, struct tk_range *to, size_t count, int shift)
{
	size_t next[DIGITS + 1] = {0};
	for (size_t i = 0; i < count; i++)
		next[(from[i].start >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].start >> shift) % DIGITS]++] = from[i];
}

// A radix sort: a large program has a million symbols, and its first name waits for this.
void tk_ranges_sort(struct tk_ranges *ranges)
{
	size_t count = ranges->rows.count;
	struct tk_range *rows = ranges->rows.items, *spare = NULL;
	uint64_t varying = 0;
	for (size_t i = 1; i < count; i++)
		varying |= rows[i].start ^ rows[0].start;
	for (int shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
		struct tk_range *sorted = spare ? spare : TK_NEW(struct tk_range, count);
		sort_by_digit(rows, sorted, count, shift);
		spare = rows;
		rows = sorted;
		ranges->rows.capacity = count;
	}
	free(spare);
	ranges->rows.items = rows;

	uint64_t reach = 0;
	for (size_t i = 0; i < count; i++)
		rows[i].reach = reach = TK_MAX(reach, rows[i].end);
}

const struct tk_range *tk_ranges_before(const struct tk_ranges *ranges, uint64_t address)
{
	size_t low = TK_LOWER_BOUND(i, ranges->rows.count, ranges->rows.items[i].start <= address);
	return low ? &ranges->rows.items[low - 1] : NULL;
}

const struct tk_range *tk_ranges_find(const struct tk_ranges *ranges, uint64_t address)
{
	const struct tk_range *range = tk_ranges_before(ranges, address);
	if (!range || range->reach <= address)
		return NULL;
	while (range->end <= address)
		range--;
	return range;
}
