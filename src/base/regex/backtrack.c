// Runs a regular expression by backtracking.
#include "base/regex/backtrack.h"

#include <string.h>

#include "base/text.h"

enum {
	// Each entry past this many costs so many steps that the trail stays under 100 MB.
	CHEAP_ENTRIES = 1 << 20,
	ENTRY_STEPS = 100,
	BYTES_IN_A_STEP = 32,
	NO_CHOICE = -1,
	GROUP_SLOTS = 2 * TK_REGEX_GROUPS,
};

// An entry of the backtracking stack, `trail`. Popping it restores a slot, and resumes at the
// instruction `other` unless that is NO_CHOICE.
struct entry {
	const char *old;
	uint32_t slot;
	int32_t other;
};

struct tk_backtracker {
	const struct tk_regex_program *program;
	// The groups' starts and ends, and then for each SPLIT the place where it last ran.
	const char **slots;
	TK_ARRAY(struct entry) trail;
};

struct tk_backtracker *tk_backtracker_create(const struct tk_regex_program *program)
{
	struct tk_backtracker *backtracker = TK_NEW(struct tk_backtracker, 1);
	backtracker->program = program;
	backtracker->slots = TK_NEW(const char *, GROUP_SLOTS + program->code.count);
	return backtracker;
}

void tk_backtracker_destroy(struct tk_backtracker *backtracker)
{
	if (!backtracker)
		return;
	free(backtracker->slots);
	free(backtracker->trail.items);
	free(backtracker);
}

struct cursor {
	const char *name;
	const char *end;
	const char *at;
	int32_t instruction;
	int64_t steps_left;
};

TK_INLINE void set_slot(struct tk_backtracker *backtracker, struct cursor *cursor, uint32_t slot,
			int32_t other)
{
	TK_PUSH(backtracker->trail, {backtracker->slots[slot], slot, other});
	backtracker->slots[slot] = cursor->at;
	cursor->steps_left -= backtracker->trail.count > CHEAP_ENTRIES ? ENTRY_STEPS : 0;
}

// Backtracks to the latest alternative not yet tried. False if there is none.
TK_INLINE bool go_back(struct tk_backtracker *backtracker, struct cursor *cursor)
{
	while (backtracker->trail.count) {
		struct entry entry = backtracker->trail.items[--backtracker->trail.count];
		cursor->at = backtracker->slots[entry.slot];
		cursor->instruction = entry.other;
		backtracker->slots[entry.slot] = entry.old;
		if (entry.other != NO_CHOICE)
			return true;
	}
	return false;
}

TK_INLINE uint32_t next_character(const char **at, const char *end)
{
	return **at & 0x80 ? tk_utf8_next(at, end) : (uint8_t) * (*at)++;
}

TK_INLINE bool take_group(const char *const bounds[2], struct cursor *cursor)
{
	if (!bounds[0] || !bounds[1] || bounds[1] < bounds[0] ||
	    bounds[1] - bounds[0] > cursor->end - cursor->at)
		return false;
	size_t length = (size_t)(bounds[1] - bounds[0]);
	if (length && *bounds[0] != *cursor->at)
		return false;
	cursor->steps_left -= (int64_t)(length / BYTES_IN_A_STEP) + 1;
	cursor->at += length;
	return !memcmp(bounds[0], cursor->at - length, length);
}

// Runs any instruction but MATCH, and returns whether it holds.
TK_INLINE bool step(struct tk_backtracker *backtracker, struct cursor *cursor)
{
	int32_t own = cursor->instruction++;
	struct tk_regex_instruction instruction = backtracker->program->code.items[own];
	switch (instruction.op) {
	case TK_REGEX_SET:
		cursor->steps_left -= instruction.count > 4 ? 4 : 0;
		return *cursor->at && tk_regex_set_has(backtracker->program, instruction,
						       next_character(&cursor->at, cursor->end));
	case TK_REGEX_SPLIT:
		// A loop that has gone round without taking a character is left.
		if (backtracker->slots[GROUP_SLOTS + own] == cursor->at)
			cursor->instruction = own + instruction.argument;
		else
			set_slot(backtracker, cursor, (uint32_t)(GROUP_SLOTS + own),
				 own + instruction.argument);
		return true;
	case TK_REGEX_JUMP:
		cursor->instruction = own + instruction.argument;
		return true;
	case TK_REGEX_ASSERT: {
		uint8_t before = cursor->at > cursor->name ? (uint8_t)cursor->at[-1] : 0;
		int place = tk_regex_place(tk_regex_side_of(before),
					   tk_regex_side_of((uint8_t)*cursor->at));
		return instruction.argument >> place & 1;
	}
	case TK_REGEX_SAVE:
		set_slot(backtracker, cursor, (uint32_t)instruction.argument, NO_CHOICE);
		return true;
	default:
		return take_group(backtracker->slots + 2 * (size_t)instruction.argument, cursor);
	}
}

bool tk_backtracker_matches(struct tk_backtracker *backtracker, const char *name,
			    int64_t *steps_left)
{
	const struct tk_regex_instruction *code = backtracker->program->code.items;
	struct cursor cursor = {name, name + strlen(name), name, 0, *steps_left};
	bool matched = false;
	for (const char *start = name; --cursor.steps_left >= 0;) {
		if ((matched = code[cursor.instruction].op == TK_REGEX_MATCH))
			break;
		if (step(backtracker, &cursor) || go_back(backtracker, &cursor))
			continue;
		if (!*start)
			break;
		next_character(&start, cursor.end);
		cursor.at = start;
		cursor.instruction = 0;
	}
	*steps_left = cursor.steps_left;
	// The next name starts with empty slots.
	while (go_back(backtracker, &cursor))
		continue;
	return matched;
}
