// Random queries on random profiles, against the naive model. A failure prints its seed and query.
#include <ctype.h>
#include <inttypes.h>

#include "analysis/butterfly.h"
#include "analysis/diff.h"
#include "analysis/extract.h"
#include "model.h"
#include "pictures.h"

#define FUNCTIONS "abcdeABC"
#define CATEGORIES "PQR"
#define MS INT64_C(1000000)

enum {
	THREADS = 3,
	SAMPLES = 40,
	MOST_STEPS = 6,
	LAST_MS = 60,
	MARKERS = 3,
};

// A wait weighs its length, so the model can take it one millisecond at a time.
struct sample {
	struct stack stack;
	uint32_t thread;
	enum tk_state state;
	uint32_t start_ms;
	uint32_t length_ms; // 0 for a point.
	double weight;      // Of a point, or of each millisecond.
};

struct world {
	uint64_t first_seed;
	uint64_t seed;
	struct sample samples[SAMPLES];
	bool marked[THREADS][2 * LAST_MS];
	struct tk_profile *profile;

	struct tk_query query;
	struct step steps[MOST_STEPS];
	size_t step_count;
	uint32_t skipped_thread;
	char search[3];
};

static uint32_t below(struct world *world, size_t limit)
{
	return random_below(&world->seed, (uint32_t)limit);
}

static char pick(struct world *world, const char *letters)
{
	return letters[below(world, strlen(letters))];
}

// Stacks share their beginnings and repeat runs of themselves, as real ones do.
static void make_stack(struct world *world, size_t index, size_t deepest)
{
	struct stack *stack = &world->samples[index].stack;
	*stack = world->samples[below(world, index + 1)].stack;
	stack->depth = below(world, stack->depth + 1);
	for (size_t depth = 1 + below(world, deepest); stack->depth < depth;) {
		size_t run = below(world, 8) ? 0 : below(world, stack->depth + 1);
		for (size_t i = 0; i < run && stack->depth < DEEPEST; i++, stack->depth++)
			stack->frames[stack->depth] = stack->frames[stack->depth - run];
		if (!run)
			stack->frames[stack->depth++] =
				(struct frame){pick(world, FUNCTIONS), pick(world, CATEGORIES "R"),
					       .inlined = !below(world, 4)};
	}
}

static tk_frame_id add_frame(struct tk_profile *profile, struct frame from, uint32_t line)
{
	struct tk_func func = {.name = tk_intern(profile, (char[]){from.name, 0}),
			       .library = TK_NO_LIBRARY,
			       .flags = isupper(from.name) ? TK_FUNC_MANAGED : 0};
	if (library_of(from.name))
		func.library = tk_libraries_intern(
			&profile->libraries,
			(struct tk_library){
				.name = tk_intern(profile, (char[]){library_of(from.name), 0}),
				.managed = isupper(from.name)});
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	frame.category = tk_profile_category(profile, (char[]){from.category, 0}, "green");
	profile->categories.items[frame.category].platform = from.category != 'R';
	frame.line = line;
	frame.inline_depth = from.inlined;
	return tk_frames_intern(&profile->frames, frame);
}

static void add_sample(struct world *world, size_t index, size_t deepest)
{
	make_stack(world, index, deepest);
	struct sample *sample = &world->samples[index];
	sample->thread = below(world, THREADS);
	sample->state = below(world, 2) ? TK_RUNNING : below(world, TK_STATE_COUNT);
	sample->start_ms = below(world, LAST_MS);
	// Powers of two keep every clipped weight exact.
	sample->length_ms = sample->state == TK_RUNNING ? 0 : 1U << below(world, 5);
	sample->weight = (1 + below(world, 8)) / 4.0;

	struct tk_profile *profile = world->profile;
	tk_stack_id stack = TK_NO_STACK;
	for (size_t i = 0; i < sample->stack.depth; i++) {
		tk_frame_id frame = add_frame(profile, sample->stack.frames[i], !below(world, 8));
		stack = (below(world, 8) ? tk_stacks_intern : tk_stacks_add)(&profile->stacks,
									     stack, frame);
	}
	struct tk_samples *samples = &profile->threads.items[sample->thread].samples;
	size_t row = tk_samples_add(samples, (struct tk_sample){sample->start_ms * MS,
								sample->length_ms * MS, stack,
								sample->state});
	tk_samples_set_value(samples, row, 0, sample->weight * TK_MAX(sample->length_ms, 1U));
}

static void make_profile(struct world *world, size_t deepest)
{
	struct tk_profile *profile = world->profile = empty_profile();
	for (const char *name = FUNCTIONS; *name; name++)
		for (const char *category = CATEGORIES; *category; category++)
			add_frame(profile, (struct frame){*name, *category}, 0);
	for (uint32_t thread = 0; thread < THREADS; thread++) {
		add_thread(profile, (char[]){(char)('0' + thread), 0}, "");
		for (int i = 0; i < MARKERS; i++) {
			uint32_t start = below(world, LAST_MS), length = below(world, 20);
			memset(world->marked[thread] + start, true, length);
			TK_PUSH(profile->threads.items[thread].markers,
				{start * MS, (start + length) * MS, tk_intern(profile, "M"),
				 .stack = TK_NO_STACK, .category = TK_NO_CATEGORY});
		}
	}
	for (size_t i = 0; i < SAMPLES; i++)
		add_sample(world, i, deepest);
	assert_succeeds(tk_profile_finish(profile));
}

static struct stack final_stack(const struct world *world, size_t index)
{
	struct stack stack = world->samples[index].stack;
	for (size_t i = 0; i < world->step_count; i++)
		apply_step(&stack, world->steps[i], world->query.implementation);
	return stack;
}

static void set(struct world *world, const char *name, const char *letters, char separator)
{
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (; *letters; letters++)
		tk_buffer_printf(&text, "%c%.*s", *letters, !!letters[1], &separator);
	assert_succeeds(
		tk_query_set(&world->query, name, text.size ? tk_buffer_string(&text) : NULL));
}

// Names come from a stack that is still there, so that long chains leave something.
static void add_step(struct world *world, enum tk_transform_kind kind)
{
	struct stack stack = {0};
	for (size_t i = 0, first = below(world, SAMPLES); i < SAMPLES && !stack.depth; i++)
		stack = final_stack(world, (first + i) % SAMPLES);
	if (!stack.depth)
		stack = world->samples[0].stack;
	struct step step = {kind};
	if (kind == TK_FOCUS_SUBTREE || kind == TK_FOCUS_INVERTED || kind == TK_MERGE_NODE) {
		if (below(world, 2))
			apply_implementation(&stack, world->query.implementation);
		step.argument[0] = 'a';
		for (size_t i = 0, length = 1 + below(world, 3); i < length && i < stack.depth; i++)
			step.argument[i] =
				stack.frames[kind == TK_FOCUS_INVERTED ? stack.depth - 1 - i : i]
					.name;
	} else if (kind == TK_FOCUS_CATEGORY) {
		step.argument[0] = pick(world, CATEGORIES);
	} else if (kind == TK_COLLAPSE_LIBRARY) {
		step.argument[0] = pick(world, "lL");
	} else if (kind == TK_DURING || kind == TK_OUTSIDE) {
		step.argument[0] = 'M';
	} else if (tk_query_table[kind].argument) {
		step.argument[0] = stack.frames[below(world, stack.depth)].name;
	}
	world->steps[world->step_count++] = step;
	set(world, tk_query_table[kind].name, step.argument, ';');
}

static void add_filters(struct world *world)
{
	struct tk_query *query = &world->query;
	query->invert = below(world, 2);
	query->by = below(world, 3) ? TK_BY_NOTHING : below(world, 2) ? TK_BY_THREAD : TK_BY_STATE;
	query->states = below(world, 2) ? TK_ALL_STATES : 1 + below(world, TK_ALL_STATES);
	query->has_range = !below(world, 3);
	query->start_ns = below(world, LAST_MS / 2) * MS;
	query->end_ns = query->start_ns + (1 + below(world, LAST_MS)) * MS;
	world->skipped_thread = below(world, 3 * THREADS);
	query->threads = tk_format("!index:%u", world->skipped_thread);
	for (size_t i = 0; i < 2 && !below(world, 3); i++)
		world->search[i] = pick(world, FUNCTIONS "lp");
	if (*world->search)
		set(world, "search", world->search, ',');
}

static double selected_weight(const struct world *world, const struct sample *sample)
{
	const struct tk_query *query = &world->query;
	double weight = 0;
	for (uint32_t i = 0; i < TK_MAX(sample->length_ms, 1U); i++) {
		int64_t ms = sample->start_ms + i;
		bool taken = query->states >> sample->state & 1 &&
			     sample->thread != world->skipped_thread &&
			     (!query->has_range ||
			      (query->start_ns <= ms * MS && ms * MS < query->end_ns));
		for (size_t k = 0; k < world->step_count; k++)
			if (world->steps[k].kind == TK_DURING || world->steps[k].kind == TK_OUTSIDE)
				taken &= world->marked[sample->thread][ms] ==
					 (world->steps[k].kind == TK_DURING);
		weight += taken ? sample->weight : 0;
	}
	return weight;
}

// The samples as the query leaves them.
struct expected {
	char stacks[SAMPLES][DEEPEST + 2];
	double weights[SAMPLES];
};

static char letter_of(const char *name)
{
	for (int state = 0; state < TK_STATE_COUNT; state++)
		if (!strcmp(name, tk_state_names[state]))
			return (char)('w' + state);
	return *name;
}

static struct expected expect(const struct world *world, const struct step *last,
			      enum tk_grouping by, bool inverted)
{
	struct expected expected = {0};
	for (size_t i = 0; i < SAMPLES; i++) {
		const struct sample *sample = &world->samples[i];
		struct stack stack = final_stack(world, i);
		apply_implementation(&stack, world->query.implementation);
		apply_search(&stack, world->search);
		if (last)
			apply_step(&stack, *last, world->query.implementation);
		expected.weights[i] = stack.depth ? selected_weight(world, sample) : 0;
		size_t length = stack.depth + !!by;
		char *names = expected.stacks[i];
		if (by)
			names[inverted ? length - 1 : 0] =
				by == TK_BY_THREAD ? (char)('0' + sample->thread)
						   : letter_of(tk_state_names[sample->state]);
		for (size_t k = 0; k < stack.depth; k++)
			names[inverted ? stack.depth - 1 - k : k + !!by] = stack.frames[k].name;
	}
	return expected;
}

static void require(const struct world *world, bool holds, const char *what)
{
	if (holds)
		return;
	struct tk_buffer flags = {0};
	tk_query_put_flags(&flags, &world->query);
	fail_msg("seed %" PRIu64 ":%s: wrong %s", world->first_seed, tk_buffer_string(&flags),
		 what);
}

// Every node is right, and together they hold every frame of every sample: so none is missing,
// and none is there twice.
static void check_tree(const struct world *world, const struct tk_result *result, bool inverted,
		       const struct expected *expected)
{
	double frames = 0, whole = 0;
	for (size_t i = 0; i < SAMPLES; i++) {
		frames += expected->weights[i] * (double)strlen(expected->stacks[i]);
		whole += expected->weights[i];
	}
	require(world, result->total == whole, "total");
	TK_AUTO(tree) struct tk_tree *tree = tk_tree_create(result, inverted);
	char path[DEEPEST + 2];
	for (uint32_t id = TK_TREE_TOP; (id = tk_tree_next(tree, id, true)) != TK_NONE;) {
		struct tk_node node = tk_tree_node(tree, id);
		path[node.depth] = letter_of(tk_function(result->profile, node.function).name);
		path[node.depth + 1] = '\0';
		double total = 0, self = 0;
		for (size_t i = 0; i < SAMPLES; i++) {
			if (strncmp(expected->stacks[i], path, node.depth + 1) != 0)
				continue;
			total += expected->weights[i];
			if (inverted ? !node.depth : !expected->stacks[i][node.depth + 1])
				self += expected->weights[i];
		}
		require(world, total > 0 && node.total == total && node.self == self, path);
		require(world, node.total <= tk_tree_node(tree, node.parent).total, "parent");
		frames -= total;
	}
	require(world, frames == 0, "set of nodes");
}

static void check_cost(const struct world *world, const struct expected *expected, const char *name,
		       double total, double self)
{
	for (size_t i = 0; i < SAMPLES; i++) {
		const char *last = strrchr(expected->stacks[i], letter_of(name));
		total -= last ? expected->weights[i] : 0;
		self -= last && !last[1] ? expected->weights[i] : 0;
	}
	require(world, total == 0 && self == 0, "function's cost");
}

static void check_lists(const struct world *world, struct tk_analysis *analysis,
			const struct tk_result *result)
{
	struct expected expected = expect(world, NULL, world->query.by, false);
	tk_costs costs = tk_result_costs(result, TK_ORDER_SELF);
	double selves = 0;
	for (const struct tk_cost *cost = costs.items; cost < costs.items + costs.count; cost++) {
		check_cost(world, &expected, tk_function(world->profile, cost->function).name,
			   cost->total, cost->self);
		selves += cost->self;
	}
	require(world, selves == result->total, "sum of self costs");

	TK_AUTO(diff) struct tk_diff *diff = NULL;
	assert_succeeds(tk_diff_create((struct tk_analysis *[]){analysis, analysis},
				       (const struct tk_query *[]){&world->query, &world->query},
				       false, &diff));
	tk_diff_entries entries = tk_diff_functions(diff);
	require(world, entries.count == costs.count, "number of functions in a diff");
	for (const struct tk_diff_entry *e = entries.items; e < entries.items + entries.count;
	     e++) {
		check_cost(world, &expected, tk_diff_function(diff, e->function).name,
			   e->total.cost[TK_BEFORE], e->self.cost[TK_AFTER]);
		require(world, !e->total.percent && !e->self.percent && !e->self.significant,
			"change");
	}
	free(entries.items);
	free(costs.items);
}

static void check_butterfly(struct world *world, struct tk_analysis *analysis)
{
	struct step focus = {TK_FOCUS_CALLERS, {pick(world, FUNCTIONS)}};
	TK_AUTO(butterfly) struct tk_butterfly *butterfly = NULL;
	assert_succeeds(tk_butterfly_create(analysis, &world->query, focus.argument, &butterfly));
	if (!butterfly)
		return;
	struct expected expected = expect(world, &focus, world->query.by, true);
	check_tree(world, butterfly->callers_result, true, &expected);
	focus.kind = TK_FOCUS;
	expected = expect(world, &focus, TK_BY_NOTHING, false);
	check_tree(world, butterfly->callees_result, false, &expected);
}

// Returns whether the query left any samples.
static bool check(struct world *world)
{
	TK_AUTO(analysis) struct tk_analysis *analysis = tk_analysis_create(world->profile);
	TK_AUTO(result) struct tk_result *result = NULL;
	assert_succeeds(tk_analysis_run(analysis, &world->query, &result));
	if (!result)
		return false;
	struct expected expected = expect(world, NULL, world->query.by, result->invert);
	check_tree(world, result, result->invert, &expected);
	check_lists(world, analysis, result);
	check_butterfly(world, analysis);

	TK_AUTO(profile) struct tk_profile *exported = tk_result_extract(result);
	TK_AUTO(result) struct tk_result *again = NULL;
	assert_succeeds(
		tk_result_create(exported, &(struct tk_query){.states = TK_ALL_STATES}, &again));
	// An export of an inverted query has its stacks upside down.
	if (again)
		check_tree(world, again, false, &expected);
	return result->total > 0;
}

// TK_TRANSFORM_KINDS for a random chain.
static void try_many(enum tk_transform_kind kind, size_t deepest, unsigned trials)
{
	unsigned with_samples = 0;
	for (unsigned trial = 0; trial < trials; trial++) {
		uint64_t seed = (uint64_t)(kind * DEEPEST + deepest) << 20 | trial;
		TK_AUTO(free) struct world *world = TK_NEW(struct world, 1);
		world->first_seed = world->seed = seed;
		make_profile(world, deepest);
		world->query.implementation =
			below(world, 2) ? TK_IMPLEMENTATION_ALL : below(world, 3);
		if (kind != TK_TRANSFORM_KINDS)
			add_step(world, kind);
		for (size_t left = below(world, MOST_STEPS + 1);
		     kind == TK_TRANSFORM_KINDS && left--;)
			add_step(world, below(world, TK_TRANSFORM_KINDS));
		add_filters(world);
		with_samples += check(world);
		tk_query_release(&world->query);
		tk_profile_destroy(world->profile);
	}
	assert_true(with_samples > trials / 4);
}

static void each_transform_agrees_with_the_model(void **state)
{
	for (enum tk_transform_kind kind = 0; kind < TK_TRANSFORM_KINDS; kind++)
		try_many(kind, 10, 100);
}

static void chains_agree_with_the_model(void **state)
{
	try_many(TK_TRANSFORM_KINDS, 12, 2500);
}

// Cycles of over 32 frames are found another way.
static void long_cycles_agree_with_the_model(void **state)
{
	try_many(TK_COLLAPSE_CYCLES, DEEPEST / 2, 40);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_transform_agrees_with_the_model),
		cmocka_unit_test(chains_agree_with_the_model),
		cmocka_unit_test(long_cycles_agree_with_the_model),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
