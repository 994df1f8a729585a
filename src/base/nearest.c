// Finds the word that someone probably meant to type.
#include "base/nearest.h"

#include <ctype.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/buffer.h"

enum {
	MOST_EDITS = 3,
	SHORTEST_PREFIX = 3,
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// The insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t width = b_length + 1;
	TK_AUTO(free) size_t *rows = TK_NEW(size_t, 3 * width);
	for (size_t j = 0; j < width; j++)
		rows[j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows + i % 3 * width;
		const size_t *above = rows + (i + 2) % 3 * width;
		const size_t *two_above = rows + (i + 1) % 3 * width;
		row[0] = i;
		for (size_t j = 1; j < width; j++) {
			size_t best = TK_MIN(above[j], row[j - 1]) + 1;
			best = TK_MIN(best, above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = TK_MIN(best, two_above[j - 2] + 1);
			row[j] = best;
		}
	}
	return rows[a_length % 3 * width + b_length];
}

// Twice the edit distance, or 3 if one word starts with the other, which so ranks between one edit
// and two. SIZE_MAX if the word is too far to suggest.
static size_t cost_of(const char *typed, const char *word)
{
	size_t typed_length = strlen(typed);
	size_t word_length = strlen(word);
	size_t shorter = TK_MIN(typed_length, word_length);
	size_t longer = TK_MAX(typed_length, word_length);
	size_t allowed = TK_MIN((longer + 1) / 3, (size_t)MOST_EDITS);

	size_t cost = SIZE_MAX;
	if (longer - shorter <= allowed) {
		size_t edits = edit_distance(typed, typed_length, word, word_length);
		if (edits <= allowed)
			cost = 2 * edits;
	}
	if (cost > 3 && shorter >= SHORTEST_PREFIX && strncasecmp(typed, word, shorter) == 0)
		cost = 3;
	return cost;
}

void tk_nearest_offer(struct tk_nearest *nearest, const char *word)
{
	size_t cost = cost_of(nearest->typed, word);
	if (cost < (nearest->word ? nearest->cost : SIZE_MAX)) {
		nearest->word = word;
		nearest->cost = cost;
	}
}

struct tokay_error *tk_parse_choice(const char *text, const char *const *choices, int *out)
{
	struct tk_nearest nearest = {.typed = text};
	TK_AUTO(buffer) struct tk_buffer list = {0};
	for (int i = 0; choices[i]; i++) {
		if (strcmp(text, choices[i]) == 0) {
			*out = i;
			return NULL;
		}
		tk_nearest_offer(&nearest, choices[i]);
		tk_buffer_printf(&list, "%s%s", i ? ", " : "", choices[i]);
	}
	if (nearest.word)
		tk_buffer_printf(&list, "; did you mean '%s'?", nearest.word);
	return tk_error_usage("'%s' is not one of %s", text, tk_buffer_string(&list));
}
