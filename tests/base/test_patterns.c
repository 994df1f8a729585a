// Regular expressions and globs: their meaning beside libc's, and their limits.
#include <fnmatch.h>
#include <regex.h>

#include "../check.h"
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/glob.h"
#include "base/hash.h"
#include "base/regex.h"

static uint32_t below(uint64_t *seed, uint32_t limit)
{
	return (uint32_t)(tk_hash_u64(++*seed) % limit);
}

static const char *random_text(struct tk_buffer *out, uint64_t *seed, const char *letters,
			       size_t length)
{
	for (out->size = 0; length--;)
		tk_buffer_byte(out, (uint8_t)letters[below(seed, (uint32_t)strlen(letters))]);
	return tk_buffer_string(out);
}

static char *repeated(const char *text, size_t count)
{
	TK_AUTO(buffer) struct tk_buffer out = {0};
	while (count--)
		tk_buffer_text(&out, text);
	return tk_strdup(tk_buffer_string(&out));
}

static bool matches_as(enum tk_regex_syntax syntax, const char *pattern, const char *name)
{
	TK_AUTO(regex) struct tk_regex *regex = NULL;
	bool matched = false;
	assert_succeeds(tk_regex_create(pattern, syntax, &regex));
	assert_succeeds(tk_regex_matches(regex, name, &matched));
	return matched;
}

static bool matches(const char *pattern, const char *name)
{
	return matches_as(TK_REGEX_POSIX, pattern, name);
}

// glibc gets assertions wrong inside repeated groups, so they stay outside any group.
static void make_pattern(struct tk_buffer *out, uint64_t *seed)
{
	static const char *const atoms[] = {
		"a",    "b",     "a",           "b",    ":",   ".",   "[ab]", "[^a]",
		"[]a]", "[a-c]", "[[:alpha:]]", "[:-]", "\\w", "\\W", "\\.",  "[[.a.]]",
	};
	static const char *const assertions[] = {"^", "$", "\\b", "\\<", "\\>"};
	static const char *const repeats[] = {"*",     "+",     "?",    "{2}", "{1,}",
					      "{0,2}", "{2,3}", "{,1}", "{0}"};
	int depth = 0;
	for (uint32_t left = 1 + below(seed, 8); left || depth; left -= !!left) {
		uint32_t choice = left ? below(seed, 12) : 1;
		if (choice == 0 || choice == 2) {
			tk_buffer_text(out, choice ? "|" : "(");
			depth += !choice;
			continue;
		}
		if (choice == 3 && !depth) {
			tk_buffer_text(out, assertions[below(seed, TK_COUNT(assertions))]);
			continue;
		}
		bool closes = choice == 1 && depth;
		tk_buffer_text(out, closes ? ")" : atoms[below(seed, TK_COUNT(atoms))]);
		depth -= closes;
		if (!below(seed, 3))
			tk_buffer_text(out, repeats[below(seed, TK_COUNT(repeats))]);
	}
}

// An empty group and a reference to it change no answer, but make the backtracker give it.
static void both_matchers_agree_with_libc(void **state)
{
	uint64_t seed = 0;
	int matched = 0;
	for (int round = 0; round < 4000; round++) {
		TK_AUTO(buffer) struct tk_buffer pattern = {0};
		TK_AUTO(buffer) struct tk_buffer name = {0};
		make_pattern(&pattern, &seed);
		TK_AUTO(free) char *referring = tk_format("()(%s)\\1", tk_buffer_string(&pattern));
		regex_t oracle;
		assert_int_equal(regcomp(&oracle, pattern.data, REG_EXTENDED | REG_NOSUB), 0);
		TK_AUTO(regex) struct tk_regex *plain = NULL;
		TK_AUTO(regex) struct tk_regex *backtracking = NULL;
		assert_succeeds(tk_regex_create(pattern.data, TK_REGEX_POSIX, &plain));
		assert_succeeds(tk_regex_create(referring, TK_REGEX_POSIX, &backtracking));
		for (int i = 0; i < 12; i++) {
			random_text(&name, &seed, "aabb:.]", below(&seed, 7));
			bool expected = !regexec(&oracle, name.data, 0, NULL, 0), first, second;
			assert_succeeds(tk_regex_matches(plain, name.data, &first));
			assert_succeeds(tk_regex_matches(backtracking, name.data, &second));
			if (first != expected || second != expected)
				fail_msg("/%s/ on '%s': %d and %d", pattern.data, name.data, first,
					 second);
			matched += expected;
		}
		regfree(&oracle);
	}
	assert_in_range(matched, 10000, 38000);
}

static void what_libc_has_no_answer_for(void **state)
{
	assert_true(matches("^parse_\\d+$", "parse_12"));
	assert_false(matches("^parse_\\d+$", "parse_d"));
	assert_true(matches("^[\\d_]+$", "1_2"));
	assert_true(matches("^(?:ab)+$", "abab"));
	assert_true(matches("{lambda\\(int)#1}", "main::{lambda(int)#1}"));
	assert_true(matches("^gr..e$", "größe"));
	assert_false(matches("[^α-ω]", "λογ"));
	assert_true(matches("^[α-ω]{3}$", "λογ"));
	assert_true(matches("^a.b$", "a\xff"
				     "b"));
}

static void back_references(void **state)
{
	assert_true(matches("\\b(\\w+)::\\1\\(", "ns::Lexer::Lexer(int)"));
	assert_false(matches("\\b(\\w+)::\\1\\(", "ns::Lexer::Lex(int)"));
	assert_true(matches("^(a|b)*\\1$", "abb"));
	assert_false(matches("^(a|b)*\\1$", "aba"));
	assert_false(matches("^(a)?b\\1$", "b"));
	assert_true(matches("^(a*)*b\\1$", "b"));
}

static void the_syntax_of_go(void **state)
{
	assert_true(matches_as(TK_REGEX_GO, "^[\\w\\]\\-]+$", "a]-_"));
	assert_false(matches_as(TK_REGEX_GO, "^a+?$", ""));
	assert_true(matches("^a+?$", ""));
	assert_true(matches_as(TK_REGEX_GO, "\\A(?P<x>\\x41\\x{e9})\\t\\<\\z", "Aé\t<"));
	assert_true(matches_as(TK_REGEX_GO, "^[[:^digit:]]$", "x"));
	struct tk_regex *regex;
	assert_fails(tk_regex_create("\\pL", TK_REGEX_GO, &regex), "\\p is not supported");
}

static void mistakes_are_named(void **state)
{
	static const char *const cases[][2] = {
		{"(a", "a ( has no )"},
		{"[a", "a [ has no ]"},
		{"[]", "a [ has no ]"},
		{"a\\", "it ends in a backslash"},
		{"*a", "a * has nothing before it to repeat"},
		{"[z-a]", "a range of characters ends before it starts"},
		{"[[:alphabet:]]", "a [: starts no class such as [:alpha:]"},
		{"a{3,2}", "a count such as {2,5} has its larger number first"},
		{"(a\\1)", "\\1 comes before the end of any such group"},
	};
	struct tk_regex *regex;
	for (size_t i = 0; i < TK_COUNT(cases); i++)
		assert_fails(tk_regex_create(cases[i][0], TK_REGEX_POSIX, &regex), cases[i][1]);
}

static void large_patterns_are_refused(void **state)
{
	TK_AUTO(free) char *long_one = repeated("a", TK_REGEX_MOST_PARTS + 1);
	TK_AUTO(free) char *dropped = repeated("(a{9000}){0}", 100);
	TK_AUTO(free) char *nested = repeated("(", 100000);
	TK_AUTO(free) char *marks = repeated("?", 100000);
	TK_AUTO(free) char *stacked = tk_format("a%s", marks);
	const char *const large[] = {"((a{255}){255}){255}",
				     "a{99999999999999999999}",
				     "(){9999}{9999}",
				     "(a{1,400}){1,400}",
				     long_one,
				     dropped};
	struct tk_regex *regex;
	for (size_t i = 0; i < TK_COUNT(large); i++)
		assert_fails(
			tk_regex_create(large[i], TK_REGEX_POSIX, &regex),
			"with its counts written out, it is over the limit of 100000 characters "
			"and operators");
	const char *const deep[] = {nested, stacked};
	for (size_t i = 0; i < TK_COUNT(deep); i++)
		assert_fails(tk_regex_create(deep[i], TK_REGEX_POSIX, &regex),
			     "it is over the limit of 100 levels of nesting");
}

// Tries random names until the steps run out, and returns the error.
static struct tokay_error *try_names(const char *pattern, const char *letters, size_t length,
				     int count)
{
	TK_AUTO(regex) struct tk_regex *regex = NULL;
	TK_TRY(tk_regex_create(pattern, TK_REGEX_POSIX, &regex));
	TK_AUTO(buffer) struct tk_buffer name = {0};
	uint64_t seed = 0;
	for (bool matched; count--;)
		TK_TRY(tk_regex_matches(regex, random_text(&name, &seed, letters, length),
					&matched));
	return NULL;
}

static void the_steps_are_shared_by_all_the_names(void **state)
{
	assert_succeeds(try_names("(.*)(.*)(.*)\\1\\2\\3#", "abcdefg", 100000, 10));
	assert_succeeds(try_names("(a*)*(a|aa)+b", "a", 1000000, 1));
	assert_succeeds(try_names("^(.*)(.*)(.*)\\1\\2\\3$", "abcdefg", 40, 1));
	assert_fails(try_names("^(.*)(.*)(.*)\\1\\2\\3$", "abcdefg", 40, 1000000),
		     "matching it is over the limit of 100 million steps; use fewer repeats before "
		     "its back-references");
	assert_fails(try_names("a.{900}c", "ab", 2000, 1000000),
		     "matching it is over the limit of 100 million steps; use smaller counts, or "
		     "fewer of them");
}

// Such a pattern has more states than the table holds.
static void forgetting_states_changes_no_answer(void **state)
{
	TK_AUTO(regex) struct tk_regex *regex = NULL;
	assert_succeeds(tk_regex_create("a.{30}$", TK_REGEX_POSIX, &regex));
	TK_AUTO(buffer) struct tk_buffer name = {0};
	uint64_t seed = 0;
	for (int i = 0; i < 3000; i++) {
		bool matched;
		assert_succeeds(
			tk_regex_matches(regex, random_text(&name, &seed, "ab", 100), &matched));
		assert_int_equal(matched, name.data[100 - 31] == 'a');
	}
}

static void two_thousand_alternatives_are_within_the_limits(void **state)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz_";
	TK_AUTO(buffer) struct tk_buffer pattern = {0};
	TK_AUTO(buffer) struct tk_buffer name = {0};
	uint64_t seed = 0;
	for (int i = 0; i < 2000; i++)
		tk_buffer_printf(&pattern, "%s%s", i ? "|" : "",
				 random_text(&name, &seed, letters, 30));
	assert_succeeds(try_names(tk_buffer_string(&pattern), letters, 30, 50000));
}

static void globs_agree_with_libc(void **state)
{
	uint64_t seed = 0;
	int matched = 0;
	for (int round = 0; round < 40000; round++) {
		TK_AUTO(buffer) struct tk_buffer glob = {0};
		TK_AUTO(buffer) struct tk_buffer name = {0};
		bool large = round % 40 == 0;
		random_text(&glob, &seed, large ? "ab????????" : "ab?*",
			    below(&seed, large ? 200 : 7));
		random_text(&name, &seed, "ab", below(&seed, large ? 3000 : 7));
		TK_AUTO(free) char *text = tk_format(large ? "*%s*" : "%s", glob.data);
		bool expected = !fnmatch(text, name.data, 0);
		if (tk_glob_matches(text, name.data) != expected)
			fail_msg("'%s' on '%s'", text, name.data);
		matched += expected;
	}
	assert_in_range(matched, 4000, 30000);
}

// Trying each place in turn would take 10^11 comparisons for each of these.
static void long_globs_on_long_names(void **state)
{
	TK_AUTO(free) char *run = repeated("é", 100000);
	TK_AUTO(free) char *name = repeated("é", 1000000);
	TK_AUTO(free) char *inside = tk_format("*%sb*", run);
	TK_AUTO(free) char *last = tk_format("*%s?b", run);
	TK_AUTO(free) char *fitting = tk_format("*?%.500s*é?", run);
	TK_AUTO(free) char *refused = tk_format("*?%.512s*", run);
	assert_false(tk_glob_matches(inside, name));
	assert_false(tk_glob_matches(last, name));
	assert_true(tk_glob_matches(fitting, name));
	assert_succeeds(tk_glob_check(inside));
	assert_succeeds(tk_glob_check(last));
	assert_succeeds(tk_glob_check(fitting));
	assert_fails(tk_glob_check(refused), "the glob '*?ééééééééé...' is over the limit of 256 "
					     "characters between two * where one of them is a ?");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_matchers_agree_with_libc),
		cmocka_unit_test(what_libc_has_no_answer_for),
		cmocka_unit_test(back_references),
		cmocka_unit_test(the_syntax_of_go),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(large_patterns_are_refused),
		cmocka_unit_test(the_steps_are_shared_by_all_the_names),
		cmocka_unit_test(forgetting_states_changes_no_answer),
		cmocka_unit_test(two_thousand_alternatives_are_within_the_limits),
		cmocka_unit_test(globs_agree_with_libc),
		cmocka_unit_test(long_globs_on_long_names),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
