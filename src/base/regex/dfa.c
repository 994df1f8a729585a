// Runs a regular expression as a deterministic automaton.
//
// A state is the set of instructions that the characters so far have led to, and the kind of the
// last character. Characters that no instruction tells apart form a class, and a state has a
// transition for each class. Once a transition is known, a character costs one table look-up.
#include "base/regex/dfa.h"

#include <string.h>

#include "base/hash.h"
#include "base/index.h"
#include "base/text.h"

enum {
	ASCII = 128,
	// When the table is this full, all states are forgotten.
	MOST_WORDS = 4 << 20,
	// The steps charged for following an instruction and for making a transition. One step is
	// the cost of an instruction in the backtracker.
	INSTRUCTION_STEPS = 3,
	STATE_STEPS = 100,
};

// Transitions that lead to no state. The first state has the offset 2.
enum {
	UNKNOWN,
	MATCHED,
};

// A state's words are these, its transitions, and then its instructions. Its offset is that of its
// transitions.
struct header {
	uint32_t before; // An enum tk_regex_side.
	uint32_t count;
};

typedef TK_ARRAY(uint32_t) words;

struct tk_dfa {
	const struct tk_regex_program *program;
	words class_starts; // Class 0 is the character 0 alone, which ends a name.
	uint32_t class_of_ascii[ASCII];
	words table;
	struct tk_index index;
	// The states with no instructions. A match may start anywhere, so their transitions are
	// part of every other state's.
	uint32_t empty[TK_REGEX_SIDES];

	// For making one transition.
	uint32_t round;
	uint32_t *visited; // For each instruction, the last round that followed it.
	uint32_t *reached; // The same for being put in `next`.
	words pending;
	words next;
};

static struct header header_of(const struct tk_dfa *dfa, uint32_t state)
{
	return (struct header){dfa->table.items[state - 2], dfa->table.items[state - 1]};
}

static const uint32_t *instructions_of(const struct tk_dfa *dfa, uint32_t state)
{
	return dfa->table.items + state + dfa->class_starts.count;
}

static void start_round(struct tk_dfa *dfa)
{
	dfa->round++;
	dfa->pending.count = dfa->next.count = 0;
}

static void reach(struct tk_dfa *dfa, uint32_t at)
{
	if (dfa->reached[at] != dfa->round)
		TK_PUSH(dfa->next, at);
	dfa->reached[at] = dfa->round;
}

static bool is_next(const struct tk_dfa *dfa, uint32_t state, enum tk_regex_side before)
{
	struct header header = header_of(dfa, state);
	bool same = header.before == before && header.count == dfa->next.count;
	for (uint32_t i = 0; same && i < header.count; i++)
		same = dfa->reached[instructions_of(dfa, state)[i]] == dfa->round;
	return same;
}

// The state that has the instructions in `next`, in any order.
static uint32_t intern_next(struct tk_dfa *dfa, enum tk_regex_side before)
{
	uint64_t hash = tk_hash_u64(before);
	for (size_t i = 0; i < dfa->next.count; i++)
		hash += tk_hash_pair(1, dfa->next.items[i]);
	struct tk_probe probe = tk_index_probe(&dfa->index, hash);
	uint32_t state;
	while (tk_index_next(&dfa->index, &probe, &state))
		if (is_next(dfa, state, before))
			return state;

	TK_PUSH(dfa->table, before);
	TK_PUSH(dfa->table, (uint32_t)dfa->next.count);
	state = (uint32_t)dfa->table.count;
	for (size_t i = 0; i < dfa->class_starts.count; i++)
		TK_PUSH(dfa->table, UNKNOWN);
	for (size_t i = 0; i < dfa->next.count; i++)
		TK_PUSH(dfa->table, dfa->next.items[i]);
	tk_index_add(&dfa->index, &probe, state);
	return state;
}

// Returns the new offset of `state`, which alone is kept; UNKNOWN keeps none.
static uint32_t forget_states(struct tk_dfa *dfa, uint32_t state)
{
	struct header header = state ? header_of(dfa, state) : (struct header){0};
	start_round(dfa);
	for (uint32_t i = 0; i < header.count; i++)
		reach(dfa, instructions_of(dfa, state)[i]);
	dfa->table.count = 0;
	tk_index_release(&dfa->index);
	state = intern_next(dfa, header.before);
	start_round(dfa);
	for (enum tk_regex_side side = 0; side < TK_REGEX_SIDES; side++)
		dfa->empty[side] = intern_next(dfa, side);
	return state;
}

// Follows the pending instructions over one character, into `next`. True if one of them matches.
static bool follow(struct tk_dfa *dfa, enum tk_regex_side before, uint32_t c, int64_t *steps_left)
{
	int place = tk_regex_place(before, tk_regex_side_of(c));
	while (dfa->pending.count) {
		uint32_t at = dfa->pending.items[--dfa->pending.count];
		if (dfa->visited[at] == dfa->round)
			continue;
		dfa->visited[at] = dfa->round;
		*steps_left -= INSTRUCTION_STEPS;
		struct tk_regex_instruction instruction = dfa->program->code.items[at];
		enum tk_regex_op op = instruction.op;
		if (op == TK_REGEX_MATCH)
			return true;
		if (op == TK_REGEX_SET && tk_regex_set_has(dfa->program, instruction, c))
			reach(dfa, at + 1);
		if (op == TK_REGEX_BACK_REFERENCE)
			reach(dfa, at);
		if (op == TK_REGEX_SPLIT || op == TK_REGEX_JUMP)
			TK_PUSH(dfa->pending, at + (uint32_t)instruction.argument);
		if (op != TK_REGEX_SET && op != TK_REGEX_JUMP &&
		    (op != TK_REGEX_ASSERT || instruction.argument >> place & 1))
			TK_PUSH(dfa->pending, at + 1);
	}
	return false;
}

// For any but an empty state, the empty one's transition must be known.
static uint32_t make_transition(struct tk_dfa *dfa, uint32_t state, uint32_t class_id,
				int64_t *steps_left)
{
	struct header header = header_of(dfa, state);
	uint32_t fresh = dfa->table.items[dfa->empty[header.before] + class_id];
	uint32_t c = dfa->class_starts.items[class_id], next = MATCHED;
	start_round(dfa);
	if (!header.count)
		TK_PUSH(dfa->pending, 0);
	for (uint32_t i = 0; i < header.count; i++)
		TK_PUSH(dfa->pending, instructions_of(dfa, state)[i]);
	if (fresh != MATCHED && !follow(dfa, header.before, c, steps_left)) {
		for (uint32_t i = 0; fresh && i < header_of(dfa, fresh).count; i++)
			reach(dfa, instructions_of(dfa, fresh)[i]);
		size_t size = dfa->table.count;
		next = intern_next(dfa, tk_regex_side_of(c));
		*steps_left -= (int64_t)(dfa->next.count + dfa->table.count - size);
	}
	*steps_left -= STATE_STEPS + header.count;
	return dfa->table.items[state + class_id] = next;
}

static uint32_t find_transition(struct tk_dfa *dfa, uint32_t state, uint32_t class_id,
				int64_t *steps_left)
{
	if (dfa->table.count > MOST_WORDS)
		state = forget_states(dfa, state);
	uint32_t empty = dfa->empty[header_of(dfa, state).before];
	if (state != empty && dfa->table.items[empty + class_id] == UNKNOWN)
		make_transition(dfa, empty, class_id, steps_left);
	return make_transition(dfa, state, class_id, steps_left);
}

static uint32_t class_of(const struct tk_dfa *dfa, uint32_t c)
{
	const words *starts = &dfa->class_starts;
	return (uint32_t)TK_LOWER_BOUND(i, starts->count, starts->items[i] <= c) - 1;
}

bool tk_dfa_matches(struct tk_dfa *dfa, const char *name, int64_t *steps_left)
{
	const char *end = name + strlen(name);
	for (uint32_t state = dfa->empty[TK_REGEX_EDGE];;) {
		uint32_t class_id = (uint8_t)*name < ASCII
					    ? dfa->class_of_ascii[(uint8_t)*name++]
					    : class_of(dfa, tk_utf8_next(&name, end));
		uint32_t next = dfa->table.items[state + class_id];
		if (TK_UNLIKELY(next == UNKNOWN)) {
			if (*steps_left < 0)
				return false;
			next = find_transition(dfa, state, class_id, steps_left);
		}
		if (next == MATCHED || !class_id)
			return next == MATCHED;
		state = next;
	}
}

static int compare_words(const void *a, const void *b)
{
	uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
	return (x > y) - (x < y);
}

static void find_classes(struct tk_dfa *dfa)
{
	words *starts = &dfa->class_starts;
	for (uint32_t c = 0; c < ASCII; c++)
		if (!c || tk_regex_side_of(c) != tk_regex_side_of(c - 1))
			TK_PUSH(*starts, c);
	for (size_t i = 0; i < dfa->program->ranges.count; i++) {
		TK_PUSH(*starts, dfa->program->ranges.items[i].first);
		TK_PUSH(*starts, dfa->program->ranges.items[i].last + 1);
	}
	qsort(starts->items, starts->count, sizeof *starts->items, compare_words);
	size_t count = 1;
	for (size_t i = 1; i < starts->count; i++)
		if (starts->items[i] != starts->items[count - 1])
			starts->items[count++] = starts->items[i];
	starts->count = count;
	for (uint32_t c = 0; c < ASCII; c++)
		dfa->class_of_ascii[c] = class_of(dfa, c);
}

struct tk_dfa *tk_dfa_create(const struct tk_regex_program *program)
{
	struct tk_dfa *dfa = TK_NEW(struct tk_dfa, 1);
	dfa->program = program;
	dfa->visited = TK_NEW(uint32_t, program->code.count);
	dfa->reached = TK_NEW(uint32_t, program->code.count);
	find_classes(dfa);
	forget_states(dfa, UNKNOWN);
	return dfa;
}

void tk_dfa_destroy(struct tk_dfa *dfa)
{
	if (!dfa)
		return;
	free(dfa->class_starts.items);
	free(dfa->table.items);
	tk_index_release(&dfa->index);
	free(dfa->visited);
	free(dfa->reached);
	free(dfa->pending.items);
	free(dfa->next.items);
	free(dfa);
}
