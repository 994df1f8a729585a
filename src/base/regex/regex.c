// Runs a regular expression within its limit of steps.
#include "base/regex.h"

#include "base/regex/backtrack.h"
#include "base/regex/dfa.h"

struct tk_regex {
	struct tk_regex_program program;
	struct tk_dfa *dfa;
	struct tk_backtracker *backtracker; // For the names that the automaton cannot rule out.
	int64_t own_steps;
	int64_t *steps; // Those taken.
};

struct tokay_error *tk_regex_create(const char *pattern, enum tk_regex_syntax syntax,
				    struct tk_regex **out)
{
	TK_AUTO(regex) struct tk_regex *regex = TK_NEW(struct tk_regex, 1);
	TK_TRY(tk_regex_compile(pattern, syntax, &regex->program));
	regex->dfa = tk_dfa_create(&regex->program);
	if (regex->program.has_back_references)
		regex->backtracker = tk_backtracker_create(&regex->program);
	regex->steps = &regex->own_steps;
	*out = TK_TAKE(regex);
	return NULL;
}

void tk_regex_destroy(struct tk_regex *regex)
{
	if (!regex)
		return;
	tk_backtracker_destroy(regex->backtracker);
	tk_dfa_destroy(regex->dfa);
	tk_regex_program_release(&regex->program);
	free(regex);
}

void tk_regex_share_steps(struct tk_regex *regex, int64_t *steps)
{
	regex->steps = steps;
}

struct tokay_error *tk_regex_matches(struct tk_regex *regex, const char *name, bool *out)
{
	int64_t left = TK_REGEX_MOST_STEPS - *regex->steps;
	*out = tk_dfa_matches(regex->dfa, name, &left) &&
	       (!regex->backtracker || tk_backtracker_matches(regex->backtracker, name, &left));
	*regex->steps = TK_REGEX_MOST_STEPS - left;
	if (left >= 0)
		return NULL;
	return tk_error_usage("matching it is over the limit of %d million steps; use %s",
			      TK_REGEX_MOST_STEPS / 1000000,
			      regex->backtracker ? "fewer repeats before its back-references"
						 : "smaller counts, or fewer of them");
}
