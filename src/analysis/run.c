// Applies a query: selects and sums the samples, then transforms the stacks.
#include "analysis/run.h"
#include "analysis/groups.h"
#include "analysis/memory/view.h"
#include "analysis/percent_base.h"
#include "analysis/selector.h"
#include "analysis/transforms/transforms.h"
#include "base/bits.h"

// Reference-counted, since a result without transforms uses the cached leaves as they are.
struct shared_sums {
	tk_leaves leaves;
	unsigned users;
	struct tk_by_products by_products; // Only of a selection's plain sums of weights.
};

struct kept_sums {
	struct shared_sums *sums;
	struct tk_buffer key; // The part of the query that they depend on.
};

struct tk_analysis {
	const struct tk_profile *profile;
	uint32_t *function_of_stack;
	// The latest sums with no range, and the latest with one. The viewer asks for the two in
	// turn, for its tracks and its tree.
	struct kept_sums whole, part;
};

struct tk_result_storage {
	struct tk_analysis *analysis;
	struct tk_analysis *own_analysis;
	struct tk_stage stage;
	struct tk_grouped grouped;
	struct shared_sums *sums;
	// These two are NULL until they are needed.
	struct shared_sums *plain_sums;
	uint64_t *kept_stacks;
};

static struct shared_sums *share_sums(tk_leaves leaves)
{
	struct shared_sums *sums = TK_NEW(struct shared_sums, 1);
	*sums = (struct shared_sums){leaves, 1};
	return sums;
}

static void leave_sums(struct shared_sums *sums)
{
	if (!sums || --sums->users)
		return;
	free(sums->leaves.items);
	tk_by_products_release(&sums->by_products);
	free(sums);
}

static void release_kept(struct kept_sums *kept)
{
	leave_sums(kept->sums);
	tk_buffer_release(&kept->key);
}

struct tk_analysis *tk_analysis_create(const struct tk_profile *profile)
{
	TK_AUTO(free) uint32_t *of_frame = TK_NEW(uint32_t, profile->frames.rows.count);
	for (size_t frame = 0; frame < profile->frames.rows.count; frame++)
		of_frame[frame] = profile->frames.rows.items[frame].func.i;
	uint32_t *of_stack = tk_realloc(NULL, profile->stacks.count, sizeof *of_stack);
	for (uint32_t stack = 0, count = profile->stacks.count; stack < count; stack++)
		of_stack[stack] = of_frame[profile->stacks.frame[stack].i];

	struct tk_analysis *analysis = TK_NEW(struct tk_analysis, 1);
	*analysis = (struct tk_analysis){.profile = profile, .function_of_stack = of_stack};
	return analysis;
}

void tk_analysis_destroy(struct tk_analysis *analysis)
{
	if (!analysis)
		return;
	release_kept(&analysis->whole);
	release_kept(&analysis->part);
	free(analysis->function_of_stack);
	free(analysis);
}

static void put_key(struct tk_buffer *key, const struct tk_selection *selection,
		    enum tk_measure measure)
{
	tk_buffer_put(key, (uint32_t[]){selection->states, selection->value, measure},
		      3 * sizeof(uint32_t));
	const struct tk_stream_view *view = tk_stream_view_of(selection->profile);
	if (view) {
		tk_buffer_put(key, &view->meter.value, sizeof view->meter.value);
		tk_buffer_put(key, &selection->range, sizeof selection->range);
		tk_buffer_put(key, selection->threads, selection->profile->threads.count);
	}
	for (size_t thread = 0; thread < selection->profile->threads.count; thread++) {
		const tk_spans *spans = &selection->spans[thread];
		tk_buffer_uleb(key, spans->count);
		tk_buffer_put(key, spans->items, spans->count * sizeof *spans->items);
		if (selection->factors)
			tk_buffer_put(key, selection->factors[thread],
				      spans->count * sizeof(tk_state_factors));
	}
}

static struct shared_sums *sums_for(struct tk_analysis *analysis,
				    const struct tk_selection *selection, enum tk_measure measure)
{
	bool whole = selection->range.start_ns == -TK_MAX_TIME_NS;
	struct kept_sums *kept = whole ? &analysis->whole : &analysis->part;
	struct tk_buffer key = {0};
	put_key(&key, selection, measure);
	if (kept->sums && key.size == kept->key.size &&
	    !memcmp(key.data, kept->key.data, key.size)) {
		tk_buffer_release(&key);
		return kept->sums;
	}
	release_kept(kept);
	*kept = (struct kept_sums){share_sums((tk_leaves){0}), key};
	kept->sums->leaves = measure == TK_MEASURE_WEIGHT
				     ? tk_sum_stacks_and_more(selection, &kept->sums->by_products)
				     : tk_sum_stacks(selection, measure);
	return kept->sums;
}

static const struct shared_sums *plain_sums(const struct tk_result *result)
{
	struct tk_result_storage *storage = result->storage;
	if (!storage->plain_sums) {
		storage->plain_sums =
			sums_for(storage->analysis, result->selection, TK_MEASURE_WEIGHT);
		storage->plain_sums->users++;
	}
	return storage->plain_sums;
}

const struct tk_by_products *tk_result_by_products(const struct tk_result *result)
{
	const struct tk_by_products *grouped = &result->storage->grouped.by_products;
	return grouped->threads ? grouped : &plain_sums(result)->by_products;
}

const tk_leaves *tk_result_plain_sums(const struct tk_result *result)
{
	return &plain_sums(result)->leaves;
}

static tk_leaves move_leaves(const tk_leaves *from, const uint32_t *row_of_stack)
{
	struct tk_leaf *leaves = tk_realloc(NULL, from->count, sizeof *leaves);
	size_t count = 0;
	for (size_t i = 0; i < from->count; i++) {
		leaves[count] = from->items[i];
		leaves[count].row = row_of_stack[from->items[i].stack.i];
		count += leaves[count].row != TK_NONE;
	}
	return (tk_leaves){leaves, count, from->count};
}

static void weigh(struct tk_analysis *analysis, struct tk_result *result, enum tk_measure measure)
{
	struct tk_result_storage *storage = result->storage;
	storage->analysis = analysis;
	if (result->by) {
		storage->sums = share_sums(tk_group(result, measure, &storage->grouped));
	} else if (result->row_of_stack) {
		const struct shared_sums *sums = sums_for(analysis, result->selection, measure);
		storage->sums = share_sums(move_leaves(&sums->leaves, result->row_of_stack));
	} else {
		storage->sums = sums_for(analysis, result->selection, measure);
		storage->sums->users++;
	}
	// Takes a reference now, since a later query may replace the cached sums.
	if (!result->by && measure == TK_MEASURE_WEIGHT)
		plain_sums(result);
	result->leaves = storage->sums->leaves.items;
	result->leaf_count = storage->sums->leaves.count;
	double total = 0;
	for (size_t i = 0; i < result->leaf_count; i++)
		total += result->leaves[i].weight;
	result->total = total;
	result->percent_base = tk_percent_base(result);
}

static struct tokay_error *transform(struct tk_stage *stage, const struct tk_query *query,
				     const struct tk_run_options *options)
{
	TK_TRY(tk_check_name_limits(stage->profile, query));
	for (size_t i = 0; i < query->transforms.count; i++) {
		const struct tk_transform *step = &query->transforms.items[i];
		stage->absence = options->absences ? &options->absences[i] : NULL;
		TK_TRY(tk_error_within(tk_stage_transform(stage, step), "--%s",
				       tk_query_table[step->kind].name));
	}
	stage->absence = NULL;
	if (query->implementation != TK_IMPLEMENTATION_ALL)
		tk_merge(stage, stage->hidden);
	if (query->search)
		tk_search(stage, query->search);
	return options->last ? tk_stage_transform(stage, options->last) : NULL;
}

struct tokay_error *tk_analysis_run_with(struct tk_analysis *analysis, const struct tk_query *query,
					 struct tk_run_options options, struct tk_result **out)
{
	const struct tk_profile *profile = analysis->profile;
	TK_AUTO(result) struct tk_result *result = TK_NEW(struct tk_result, 1);
	*result = (struct tk_result){
		.profile = profile,
		.invert = query->invert,
		.by = query->by,
		.storage = TK_NEW(struct tk_result_storage, 1),
	};
	TK_TRY(tk_selection_create(profile, query, &result->selection));
	result->profile = result->selection->profile;

	struct tk_rows stacks = {(const uint32_t *)profile->stacks.parent,
				 analysis->function_of_stack, profile->stacks.category,
				 profile->stacks.count};
	struct tk_stage *stage = &result->storage->stage;
	*stage = tk_stage_start(profile, stacks, query->implementation);
	TK_TRY(transform(stage, query, &options));
	result->transformed = stage->parent || stage->function || stage->row_of_stack;
	result->rows = stage->rows;
	result->row_of_stack = stage->row_of_stack;

	weigh(analysis, result, options.measure);
	*out = TK_TAKE(result);
	return NULL;
}

struct tokay_error *tk_analysis_run(struct tk_analysis *analysis, const struct tk_query *query,
				    struct tk_result **out)
{
	return tk_analysis_run_with(analysis, query, (struct tk_run_options){0}, out);
}

struct tokay_error *tk_result_create(const struct tk_profile *profile, const struct tk_query *query,
				     struct tk_result **out)
{
	TK_AUTO(analysis) struct tk_analysis *analysis = tk_analysis_create(profile);
	TK_TRY(tk_analysis_run(analysis, query, out));
	(*out)->storage->own_analysis = TK_TAKE(analysis);
	return NULL;
}

void tk_result_destroy(struct tk_result *result)
{
	if (!result)
		return;
	leave_sums(result->storage->sums);
	leave_sums(result->storage->plain_sums);
	tk_grouped_release(&result->storage->grouped);
	tk_stage_release(&result->storage->stage);
	tk_analysis_destroy(result->storage->own_analysis);
	free(result->storage->kept_stacks);
	free(result->storage);
	tk_selection_destroy(result->selection);
	free(result);
}

struct tokay_error *tk_result_select(const struct tk_result *result, const char *text, bool **out)
{
	bool absent;
	return tk_select_among(result->profile, result->storage->stage.made, text, &(int64_t){0},
			       &absent, out);
}

const uint64_t *tk_result_kept_stacks(const struct tk_result *result)
{
	if (!result->row_of_stack || result->storage->kept_stacks)
		return result->storage->kept_stacks;
	uint32_t count = result->profile->stacks.count;
	uint64_t *bits = result->storage->kept_stacks = tk_bits_create(count);
	for (uint32_t first = 0; first < count; first += 64) {
		uint64_t word = 0;
		for (uint32_t stack = TK_MIN(first + 64, count); stack-- > first;)
			word = word << 1 | (result->row_of_stack[stack] != TK_NONE);
		bits[first / 64] = word;
	}
	return bits;
}

bool tk_result_made(const struct tk_result *result, uint32_t function)
{
	return result->storage->stage.made[function];
}
