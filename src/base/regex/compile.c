// Parses a regular expression, straight into instructions.
#include <ctype.h>

#include "base/regex/program.h"
#include "base/text.h"

enum {
	LAST_CHARACTER = 0x10ffff,
	UNBOUNDED = INT32_MAX,
	// Sets of places, with a bit for each tk_regex_place().
	AFTER_EDGE = 0007,
	AFTER_WORD = 0070,
	BEFORE_EDGE = 0111,
	BEFORE_WORD = 0222,
	ANYWHERE = 0777,
};

struct parser {
	const char *at;
	const char *end;
	bool go;
	struct tk_regex_program *program;
	size_t parts; // The size so far. It includes what {0} dropped, which took time to parse.
	uint32_t groups;
	uint32_t closed_groups; // A bit for each.
	tk_regex_ranges set;    // The one being read.
};

static struct tokay_error *count_parts(struct parser *parser, size_t count)
{
	parser->parts += count;
	if (parser->parts <= TK_REGEX_MOST_PARTS)
		return NULL;
	return tk_error_usage("with its counts written out, it is over the limit of %d characters "
			      "and operators",
			      TK_REGEX_MOST_PARTS);
}

// Jumps are relative, so the instructions that move keep their meaning.
static struct tokay_error *insert(struct parser *parser, size_t at, enum tk_regex_op op,
				  int64_t argument)
{
	TK_TRY(count_parts(parser, 1));
	TK_PUSH(parser->program->code, {0});
	struct tk_regex_instruction *code = parser->program->code.items;
	memmove(code + at + 1, code + at, (parser->program->code.count - 1 - at) * sizeof *code);
	code[at] = (struct tk_regex_instruction){op, (int32_t)argument};
	return NULL;
}

static struct tokay_error *append(struct parser *parser, enum tk_regex_op op, int64_t argument)
{
	return insert(parser, parser->program->code.count, op, argument);
}

static bool skip(struct parser *parser, const char *text)
{
	bool found = !strncmp(parser->at, text, strlen(text));
	parser->at += found ? strlen(text) : 0;
	return found;
}

// `pairs` are the first and last characters of ranges, in order.
static void add_ranges(tk_regex_ranges *set, const char *pairs, bool opposite)
{
	uint32_t from = 0;
	for (; *pairs; pairs += 2) {
		uint32_t first = (uint8_t)pairs[0], last = (uint8_t)pairs[1];
		TK_PUSH(*set, {opposite ? from : first, opposite ? first - 1 : last});
		from = last + 1;
	}
	if (opposite)
		TK_PUSH(*set, {from, LAST_CHARACTER});
}

static const char *const classes[][2] = {
	{"digit", "09"},      {"space", "\t\r  "},        {"word", "09AZ__az"},
	{"alnum", "09AZaz"},  {"alpha", "AZaz"},          {"blank", "\t\t  "},
	{"graph", "!~"},      {"cntrl", "\1\37\177\177"}, {"lower", "az"},
	{"print", " ~"},      {"punct", "!/:@[`{~"},      {"upper", "AZ"},
	{"xdigit", "09AFaf"},
};

// Reads \d, \s or \w, or the same in upper case. They are the first three classes.
static bool read_class_escape(struct parser *parser)
{
	static const char letters[] = "dswDSW";
	const char *letter =
		*parser->at == '\\' && parser->at[1] ? strchr(letters, parser->at[1]) : NULL;
	if (!letter)
		return false;
	add_ranges(&parser->set, classes[(letter - letters) % 3][1], letter - letters >= 3);
	parser->at += 2;
	return true;
}

// After "[:".
static struct tokay_error *read_named_class(struct parser *parser)
{
	bool opposite = parser->go && skip(parser, "^");
	for (size_t i = 0; i < TK_COUNT(classes); i++) {
		if (!skip(parser, classes[i][0]))
			continue;
		add_ranges(&parser->set, classes[i][1], opposite);
		if (skip(parser, ":]"))
			return NULL;
		break;
	}
	return tk_error_usage("a [: starts no class such as [:alpha:]");
}

// After a backslash, in Go's syntax.
static struct tokay_error *read_go_escape(struct parser *parser, uint32_t *out)
{
	static const char letters[] = "afnrtv", meanings[] = "\a\f\n\r\t\v";
	if (skip(parser, "x")) {
		bool braces = skip(parser, "{");
		size_t digits = strspn(parser->at, "0123456789abcdefABCDEF");
		char text[8] = {0};
		memcpy(text, parser->at, TK_MIN(digits, (size_t)(braces ? 6 : 2)));
		parser->at += strlen(text);
		*out = (uint32_t)strtoul(text, NULL, 16);
		if (!digits || *out > LAST_CHARACTER || (braces && !skip(parser, "}")))
			return tk_error_usage("a \\x is not followed by a character's code");
		return NULL;
	}
	*out = tk_utf8_next(&parser->at, parser->end);
	if (*out >= 0x80 || !isalnum((int)*out))
		return NULL;
	const char *letter = strchr(letters, (int)*out);
	if (!letter)
		return tk_error_usage("\\%c is not supported", (int)*out);
	*out = (uint8_t)meanings[letter - letters];
	return NULL;
}

static struct tokay_error *read_character(struct parser *parser, bool escapes, uint32_t *out)
{
	bool escaped = escapes && skip(parser, "\\");
	if (!*parser->at)
		return tk_error_usage(escaped ? "it ends in a backslash" : "a [ has no ]");
	if (escaped && parser->go)
		return read_go_escape(parser, out);
	*out = tk_utf8_next(&parser->at, parser->end);
	return NULL;
}

// POSIX also spells a character in brackets as [.c.] or [=c=].
static struct tokay_error *read_member(struct parser *parser, uint32_t *out)
{
	const char *closing = parser->go           ? NULL
			      : skip(parser, "[.") ? ".]"
			      : skip(parser, "[=") ? "=]"
						   : NULL;
	TK_TRY(read_character(parser, parser->go, out));
	if (closing && !skip(parser, closing))
		return tk_error_usage("a [%c must hold one character", *closing);
	return NULL;
}

// After "[" and any "^". A "]" that comes first is a member.
static struct tokay_error *read_brackets(struct parser *parser)
{
	do {
		TK_TRY(count_parts(parser, 1));
		if (skip(parser, "[:")) {
			TK_TRY(read_named_class(parser));
			continue;
		}
		// In POSIX, a backslash is a member like any other, but [\d] is surely meant for
		// digits.
		if ((parser->go || !strncmp(parser->at, "\\d", 2)) && read_class_escape(parser))
			continue;
		struct tk_regex_range range = {0};
		TK_TRY(read_member(parser, &range.first));
		range.last = range.first;
		if (strncmp(parser->at, "-]", 2) != 0 && skip(parser, "-"))
			TK_TRY(read_member(parser, &range.last));
		if (range.last < range.first)
			return tk_error_usage("a range of characters ends before it starts");
		TK_PUSH(parser->set, range);
	} while (!skip(parser, "]"));
	return NULL;
}

static int compare_ranges(const void *a, const void *b)
{
	const struct tk_regex_range *x = a, *y = b;
	return (x->first > y->first) - (x->first < y->first);
}

// Appends the instruction for the set that has been read, or for its opposite.
static struct tokay_error *append_set(struct parser *parser, bool opposite)
{
	tk_regex_ranges *set = &parser->set, *all = &parser->program->ranges;
	size_t first = all->count;
	if (set->count)
		qsort(set->items, set->count, sizeof *set->items, compare_ranges);
	uint32_t from = 0; // Past every character so far.
	for (size_t i = 0; i < set->count; i++) {
		struct tk_regex_range range = set->items[i];
		if (opposite && range.first > from)
			TK_PUSH(*all, {from, range.first - 1});
		else if (!opposite && range.last >= from)
			TK_PUSH(*all, {TK_MAX(from, range.first), range.last});
		from = TK_MAX(from, range.last + 1);
	}
	if (opposite && from <= LAST_CHARACTER)
		TK_PUSH(*all, {from, LAST_CHARACTER});
	set->count = 0;
	TK_TRY(append(parser, TK_REGEX_SET, (int64_t)first));
	parser->program->code.items[parser->program->code.count - 1].count =
		(uint32_t)(all->count - first);
	return NULL;
}

// The places where the assertion holds; 0 if there is none to read.
static int read_assertion(struct parser *parser)
{
	static const struct {
		const char *posix;
		const char *go;
		int places;
	} assertions[] = {
		{"^", "^", AFTER_EDGE},
		{"$", "$", BEFORE_EDGE},
		{"\\`", "\\A", AFTER_EDGE},
		{"\\'", "\\z", BEFORE_EDGE},
		{"\\b", "\\b", AFTER_WORD ^ BEFORE_WORD},
		{"\\B", "\\B", ANYWHERE ^ AFTER_WORD ^ BEFORE_WORD},
		{"\\<", NULL, BEFORE_WORD & ~AFTER_WORD},
		{"\\>", NULL, AFTER_WORD & ~BEFORE_WORD},
	};
	for (size_t i = 0; i < TK_COUNT(assertions); i++) {
		const char *text = parser->go ? assertions[i].go : assertions[i].posix;
		if (text && skip(parser, text))
			return assertions[i].places;
	}
	return 0;
}

static struct tokay_error *too_deep(void)
{
	return tk_error_usage("it is over the limit of %d levels of nesting", TK_REGEX_MOST_DEPTH);
}

static struct tokay_error *read_alternatives(struct parser *parser, int depth);

// After "(".
// NOLINTNEXTLINE(misc-no-recursion): TK_REGEX_MOST_DEPTH bounds it.
static struct tokay_error *read_group(struct parser *parser, int depth)
{
	if (depth >= TK_REGEX_MOST_DEPTH)
		return too_deep();
	if (parser->go && skip(parser, "?P<")) {
		parser->at += strcspn(parser->at, ">");
		skip(parser, ">");
	}
	uint32_t group = skip(parser, "?:") ? 0 : ++parser->groups;
	bool saved = group && group < TK_REGEX_GROUPS;
	TK_TRY(saved ? append(parser, TK_REGEX_SAVE, 2 * (int64_t)group) : count_parts(parser, 1));
	TK_TRY(read_alternatives(parser, depth + 1));
	if (!skip(parser, ")"))
		return tk_error_usage("a ( has no )");
	parser->closed_groups |= saved ? 1U << group : 0;
	return saved ? append(parser, TK_REGEX_SAVE, 2 * (int64_t)group + 1) : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct tokay_error *read_atom(struct parser *parser, int depth)
{
	if (strchr("*+?", *parser->at))
		return tk_error_usage("a %c has nothing before it to repeat", *parser->at);
	int places = read_assertion(parser);
	if (places)
		return append(parser, TK_REGEX_ASSERT, places);
	if (skip(parser, "("))
		return read_group(parser, depth);
	if (skip(parser, "."))
		return append_set(parser, true);
	if (skip(parser, "[")) {
		bool opposite = skip(parser, "^");
		TK_TRY(read_brackets(parser));
		return append_set(parser, opposite);
	}
	if (!parser->go && *parser->at == '\\' && parser->at[1] >= '1' && parser->at[1] <= '9') {
		int group = parser->at[1] - '0';
		if (!(parser->closed_groups >> group & 1))
			return tk_error_usage("\\%d comes before the end of any such group", group);
		parser->at += 2;
		parser->program->has_back_references = true;
		return append(parser, TK_REGEX_BACK_REFERENCE, group);
	}
	if (!read_class_escape(parser)) {
		uint32_t c = 0;
		TK_TRY(read_character(parser, true, &c));
		TK_PUSH(parser->set, {c, c});
	}
	return append_set(parser, false);
}

static int64_t read_count(const char **at, int64_t if_absent)
{
	int64_t count = isdigit((uint8_t) * *at) ? 0 : if_absent;
	for (; isdigit((uint8_t) * *at); ++*at)
		count = TK_MIN(count * 10 + (**at - '0'), (int64_t)UNBOUNDED - 1);
	return count;
}

// A { that starts no count, as in "{lambda", is a character like any other.
static bool read_repeat(struct parser *parser, int64_t *least, int64_t *most)
{
	const char *at = parser->at;
	if (*at == '{' && at[1] != '}') {
		at++;
		*most = *least = read_count(&at, 0);
		if (*at == ',') {
			at++;
			*most = read_count(&at, UNBOUNDED);
		}
		if (*at != '}')
			return false;
	} else if (*at && strchr("*+?", *at)) {
		*least = *at == '+';
		*most = *at == '?' ? 1 : UNBOUNDED;
	} else {
		return false;
	}
	// Whether a repeat is lazy changes what it matches, but not whether the pattern does.
	parser->at = at + 1 + (parser->go && at[1] == '?');
	return true;
}

// Repeats the instructions from `start` on.
static struct tokay_error *repeat(struct parser *parser, size_t start, int64_t least, int64_t most)
{
	struct tk_regex_program *program = parser->program;
	size_t size = program->code.count - start;
	if (most < least)
		return tk_error_usage("a count such as {2,5} has its larger number first");
	if (!most || !size) {
		program->code.count = start;
		return count_parts(parser, 1);
	}
	int64_t copies = most == UNBOUNDED ? TK_MAX(least, (int64_t)1) : most;
	for (int64_t copy = 1; copy < copies; copy++) {
		if (copy >= least)
			TK_TRY(append(parser, TK_REGEX_SPLIT, (most - copy) * ((int64_t)size + 1)));
		TK_TRY(count_parts(parser, size));
		for (size_t i = 0; i < size; i++)
			TK_PUSH(program->code, program->code.items[start + i]);
	}
	if (most == UNBOUNDED) {
		TK_TRY(append(parser, TK_REGEX_SPLIT, 2));
		TK_TRY(append(parser, TK_REGEX_JUMP, -(int64_t)size - 1));
	}
	return least ? NULL
		     : insert(parser, start, TK_REGEX_SPLIT,
			      (int64_t)(program->code.count - start) + 1);
}

// Outside any group, a ")" is a character like any other.
// NOLINTNEXTLINE(misc-no-recursion)
static struct tokay_error *read_sequence(struct parser *parser, int depth)
{
	while (*parser->at && *parser->at != '|' && (*parser->at != ')' || !depth)) {
		size_t start = parser->program->code.count;
		TK_TRY(read_atom(parser, depth));
		int64_t least, most;
		for (int level = depth; read_repeat(parser, &least, &most); level++)
			TK_TRY(level > TK_REGEX_MOST_DEPTH ? too_deep()
							   : repeat(parser, start, least, most));
	}
	return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct tokay_error *read_alternatives(struct parser *parser, int depth)
{
	struct tk_regex_program *program = parser->program;
	// The jumps past the last alternative form a list, until it is known where that ends.
	int64_t last_jump = -1;
	for (size_t start = program->code.count;; start = program->code.count) {
		TK_TRY(read_sequence(parser, depth));
		if (!skip(parser, "|"))
			break;
		TK_TRY(insert(parser, start, TK_REGEX_SPLIT,
			      (int64_t)(program->code.count - start) + 2));
		TK_TRY(append(parser, TK_REGEX_JUMP, last_jump));
		last_jump = (int64_t)program->code.count - 1;
	}
	while (last_jump >= 0) {
		struct tk_regex_instruction *jump = &program->code.items[last_jump];
		int64_t earlier = jump->argument;
		jump->argument = (int32_t)((int64_t)program->code.count - last_jump);
		last_jump = earlier;
	}
	return NULL;
}

struct tokay_error *tk_regex_compile(const char *pattern, enum tk_regex_syntax syntax,
				     struct tk_regex_program *program)
{
	struct parser parser = {pattern, pattern + strlen(pattern), syntax == TK_REGEX_GO, program};
	struct tokay_error *error = read_alternatives(&parser, 0);
	free(parser.set.items);
	TK_PUSH(program->code, {TK_REGEX_MATCH});
	return error;
}

void tk_regex_program_release(struct tk_regex_program *program)
{
	TK_CLEAR(program->code);
	TK_CLEAR(program->ranges);
}
