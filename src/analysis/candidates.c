// Lists the names that a user might have meant.
#include "analysis/candidates.h"

#include "base/casefold.h"

enum {
	MOST_LISTED = 40,
	MOST_SUGGESTED = 8,
	// Longer texts are compared by their beginnings.
	LONGEST_WANTED = 48,
	LONGEST_NAME = 200,
};

void tk_candidates_release(struct tk_candidates *candidates)
{
	TK_CLEAR(candidates->names);
	tk_buffer_release(&candidates->text);
}

void tk_candidates_add(struct tk_candidates *candidates, const char *name)
{
	if (*name)
		TK_PUSH(candidates->names, {.name = name, .order = candidates->names.count});
}

static int compare_ranks(const void *a, const void *b)
{
	const struct tk_candidate *x = a, *y = b;
	if (x->distance != y->distance)
		return x->distance < y->distance ? -1 : 1;
	return (x->order > y->order) - (x->order < y->order);
}

static int compare_names(const void *a, const void *b)
{
	const struct tk_candidate *x = a, *y = b;
	int order = strcmp(x->name, y->name);
	return order ? order : compare_ranks(a, b);
}

static void drop_repeats(struct tk_candidates *candidates)
{
	struct tk_candidate *names = candidates->names.items;
	qsort(names, candidates->names.count, sizeof *names, compare_names);
	size_t kept = 1;
	for (size_t i = 1; i < candidates->names.count; i++)
		if (strcmp(names[i].name, names[kept - 1].name) != 0)
			names[kept++] = names[i];
	candidates->names.count = kept;
}

static void put_best(struct tk_candidates *candidates, size_t most)
{
	struct tk_candidate *names = candidates->names.items;
	qsort(names, candidates->names.count, sizeof *names, compare_ranks);
	for (size_t i = 0; i < TK_MIN(most, candidates->names.count); i++)
		tk_buffer_printf(&candidates->text, "%s'%s'", i ? ", " : "", names[i].name);
}

const char *tk_candidates_list(struct tk_candidates *candidates)
{
	if (!candidates->names.count)
		return "none";
	drop_repeats(candidates);
	put_best(candidates, MOST_LISTED);
	if (candidates->names.count > MOST_LISTED)
		tk_buffer_printf(&candidates->text, " and %zu more",
				 candidates->names.count - MOST_LISTED);
	return tk_buffer_string(&candidates->text);
}

// The fewest edits that make `wanted` a part of `name`.
static size_t edits_to_fit(const char *wanted, const char *name)
{
	size_t length = strnlen(wanted, LONGEST_WANTED), best = length;
	size_t column[LONGEST_WANTED + 1];
	for (size_t i = 0; i <= length; i++)
		column[i] = i;
	for (size_t at = 0; name[at] && at < LONGEST_NAME; at++) {
		size_t diagonal = 0;
		for (size_t i = 1; i <= length; i++) {
			size_t replaced = diagonal + (wanted[i - 1] != name[at]);
			size_t skipped = TK_MIN(column[i], column[i - 1]) + 1;
			diagonal = column[i];
			column[i] = TK_MIN(replaced, skipped);
		}
		best = TK_MIN(best, column[length]);
	}
	return best;
}

const char *tk_candidates_near(struct tk_candidates *candidates, const char *wanted)
{
	if (!candidates->names.count)
		return "it has none";
	drop_repeats(candidates);
	TK_AUTO(buffer) struct tk_buffer folded_wanted = {0};
	TK_AUTO(buffer) struct tk_buffer folded_name = {0};
	wanted = tk_casefold(&folded_wanted, wanted);
	for (size_t i = 0; i < candidates->names.count; i++) {
		struct tk_candidate *candidate = &candidates->names.items[i];
		const char *name = tk_casefold(&folded_name, candidate->name);
		size_t gap = (size_t)labs((long)folded_name.size - (long)folded_wanted.size);
		candidate->distance = edits_to_fit(wanted, name) * LONGEST_NAME +
				      TK_MIN(gap, (size_t)LONGEST_NAME);
	}
	bool all = candidates->names.count <= MOST_SUGGESTED;
	tk_buffer_text(&candidates->text, all ? "it has " : "the nearest are ");
	put_best(candidates, MOST_SUGGESTED);
	return tk_buffer_string(&candidates->text);
}
