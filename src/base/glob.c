// Matches names against patterns with * and ?.
//
// The stars cut a glob into runs. The first run must start the name, and the last must end it. Each
// run between is matched at its first occurrence after the run before, so there is no backtracking.
#include "base/glob.h"

#include "base/text.h"

enum {
	WORD_BITS = 64,
	WORDS = TK_GLOB_MOST_RUN / WORD_BITS,
	// While the run's length times the name's is at most this, a naive search is no slower than
	// building the tables for shift_and().
	SMALL_SEARCH = 4096,
};

struct text {
	const char *start;
	const char *end;
};

static size_t size_of(struct text text)
{
	return (size_t)(text.end - text.start);
}

static size_t count_characters(struct text text)
{
	size_t count = 0;
	for (; text.start < text.end; count++)
		tk_utf8_next(&text.start, text.end);
	return count;
}

static bool has_question_mark(struct text run)
{
	return memchr(run.start, '?', size_of(run));
}

struct tokay_error *tk_glob_check(const char *glob)
{
	for (const char *star = strchr(glob, '*'), *next; star && (next = strchr(star + 1, '*'));
	     star = next) {
		struct text run = {star + 1, next};
		if (has_question_mark(run) && count_characters(run) > TK_GLOB_MOST_RUN)
			return tk_error_usage(
				"the glob '%.20s...' is over the limit of %d characters "
				"between two * where one of them is a ?",
				glob, TK_GLOB_MOST_RUN);
	}
	return NULL;
}

// Where the run ends, if the name starts with it; otherwise NULL.
static const char *after_prefix(struct text run, struct text name)
{
	for (; run.start < run.end; run.start++) {
		if (name.start == name.end)
			return NULL;
		if (*run.start == '?')
			tk_utf8_next(&name.start, name.end);
		else if (*name.start++ != *run.start)
			return NULL;
	}
	return name.start;
}

// A bit for each character of a run.
struct bits {
	uint64_t words[WORDS];
};

// Where in a run each character may stand. A character is looked up by each of the three bytes of
// its code, which keeps the tables small.
struct places {
	struct bits by_byte[3][256];
	struct bits any;
};

// The shift-and algorithm: bit N of `found` says that the run's first N + 1 characters end here.
static const char *shift_and(struct text run, struct text name)
{
	struct places places = {0};
	size_t count = 0;
	for (; run.start < run.end; count++) {
		if (count == TK_GLOB_MOST_RUN)
			return NULL;
		uint32_t c = tk_utf8_next(&run.start, run.end);
		for (int byte = 0; byte < 3; byte++) {
			struct bits *bits = c == '?' ? &places.any
						     : &places.by_byte[byte][c >> 8 * byte & 0xff];
			bits->words[count / WORD_BITS] |= 1ULL << count % WORD_BITS;
		}
	}
	struct bits found = {0};
	for (size_t last = count - 1; name.start < name.end;) {
		uint32_t c = *name.start & 0x80 ? tk_utf8_next(&name.start, name.end)
						: (uint8_t)*name.start++;
		uint64_t carry = 1;
		for (size_t i = 0; i <= last / WORD_BITS; i++) {
			uint64_t fits = places.by_byte[0][c & 0xff].words[i] &
					places.by_byte[1][c >> 8 & 0xff].words[i] &
					places.by_byte[2][c >> 16 & 0xff].words[i];
			uint64_t shifted = found.words[i] << 1 | carry;
			carry = found.words[i] >> (WORD_BITS - 1);
			found.words[i] = shifted & (fits | places.any.words[i]);
		}
		if (found.words[last / WORD_BITS] >> last % WORD_BITS & 1)
			return name.start;
	}
	return NULL;
}

// Where the run's first occurrence in the name ends; NULL if there is none.
static const char *after_first(struct text run, struct text name)
{
	if (size_of(run) > size_of(name))
		return NULL;
	if (!has_question_mark(run)) {
		const char *found = memmem(name.start, size_of(name), run.start, size_of(run));
		return found ? found + size_of(run) : NULL;
	}
	if ((uint64_t)size_of(run) * size_of(name) > SMALL_SEARCH)
		return shift_and(run, name);
	for (; name.start < name.end; tk_utf8_next(&name.start, name.end)) {
		const char *end = after_prefix(run, name);
		if (end)
			return end;
	}
	return NULL;
}

static bool has_suffix(struct text run, struct text name)
{
	if (size_of(run) > size_of(name))
		return false;
	if (!has_question_mark(run))
		return !memcmp(name.end - size_of(run), run.start, size_of(run));
	size_t wanted = count_characters(run);
	for (size_t count = count_characters(name); count > wanted; count--)
		tk_utf8_next(&name.start, name.end);
	return after_prefix(run, name) == name.end;
}

bool tk_glob_matches(const char *glob, const char *name)
{
	if (*glob != *name && *glob != '*' && *glob != '?')
		return false;
	struct text rest = {name, name + strlen(name)};
	for (bool first = true;; first = false) {
		// A run that is longer than the name cannot match, so no more of it is read.
		struct text run = {glob, glob};
		while (*run.end && *run.end != '*' && size_of(run) <= size_of(rest))
			run.end++;
		if (!*run.end && !first)
			return has_suffix(run, rest);
		rest.start = first ? after_prefix(run, rest) : after_first(run, rest);
		if (!rest.start || !*run.end)
			return rest.start == rest.end;
		glob = run.end + strspn(run.end, "*");
	}
}
