// The totals that stand beside a result: by state, by thread and by category.
#include "analysis/totals.h"

#include "analysis/pieces.h"
#include "analysis/sums.h"
#include "base/bits.h"

struct state_sums {
	const uint64_t *kept_stacks; // NULL to count every sample.
	// Nearly all samples are running, and a sum of their own can stay in a register.
	double running;
	double *weights;
};

TK_INLINE bool is_kept(const uint64_t *kept_stacks, tk_stack_id stack)
{
	return !kept_stacks || (stack.i != TK_NONE && tk_bits_have(kept_stacks, stack.i));
}

TK_INLINE void add_to_state(void *context, const struct tk_piece *piece)
{
	struct state_sums *sums = context;
	if (!is_kept(sums->kept_stacks, piece->sample.stack))
		return;
	if (piece->sample.state == TK_RUNNING)
		sums->running += piece->weight;
	else
		sums->weights[piece->sample.state] += piece->weight;
}

static void add_states(const struct tk_selection *selection, const uint64_t *kept_stacks,
		       uint32_t thread, uint32_t states, double weights[TK_STATE_COUNT])
{
	struct tk_pieces pieces = tk_selection_pieces(selection, thread);
	pieces.states = states;
	if (tk_pieces_are_rows(&pieces) && !kept_stacks) {
		weights[TK_RUNNING] += (double)(pieces.end_row - pieces.row);
		return;
	}
	struct state_sums sums = {kept_stacks, 0, weights};
	tk_pieces_visit(pieces, add_to_state, &sums);
	weights[TK_RUNNING] += sums.running;
}

void tk_selection_add_states(const struct tk_selection *selection, uint32_t thread,
			     double weights[TK_STATE_COUNT])
{
	add_states(selection, NULL, thread, TK_ALL_STATES, weights);
}

void tk_result_left_out(const struct tk_result *result, double weights[TK_STATE_COUNT])
{
	const struct tk_by_products *found = tk_result_by_products(result);
	const uint64_t *kept_stacks = found->left_out.count ? tk_result_kept_stacks(result) : NULL;
	memset(weights, 0, TK_STATE_COUNT * sizeof *weights);
	for (size_t i = 0; i < found->left_out.count; i++) {
		struct tk_left_out piece = found->left_out.items[i];
		weights[piece.state] += is_kept(kept_stacks, piece.stack) ? piece.weight : 0;
	}
}

double tk_selection_total(const struct tk_selection *selection)
{
	double weights[TK_STATE_COUNT] = {0}, total = 0;
	for (uint32_t thread = 0; thread < selection->profile->threads.count; thread++)
		add_states(selection, NULL, thread, selection->states, weights);
	for (int state = 0; state < TK_STATE_COUNT; state++)
		total += weights[state];
	return total;
}

struct tk_thread_totals tk_thread_totals(const struct tk_selection *selection,
					 const struct tk_result *result, uint32_t thread)
{
	const uint64_t *kept_stacks = result ? tk_result_kept_stacks(result) : NULL;
	struct tk_selection timed = tk_selection_timed(selection);
	struct tk_thread_totals totals = {0};
	double weights[TK_STATE_COUNT] = {0};
	if (result && !kept_stacks && result->selection == selection &&
	    timed.value == selection->value)
		memcpy(totals.ns, tk_result_by_products(result)->threads[thread], sizeof totals.ns);
	else
		add_states(&timed, kept_stacks, thread, TK_ALL_STATES, totals.ns);
	if (timed.value == selection->value)
		memcpy(weights, totals.ns, sizeof weights);
	else
		add_states(selection, kept_stacks, thread, selection->states, weights);
	for (int state = 0; state < TK_STATE_COUNT; state++) {
		totals.ns[state] *= tk_selection_ns_per_unit(&timed);
		totals.total += selection->states >> state & 1 ? weights[state] : 0;
	}
	return totals;
}

void tk_result_categories(const struct tk_result *result,
			  struct tk_category_cost costs[TK_MOST_CATEGORIES])
{
	for (size_t i = 0; i < result->leaf_count; i++) {
		struct tk_category_cost *cost =
			&costs[result->rows.category[result->leaves[i].row]];
		cost->self = cost->total += result->leaves[i].weight;
	}
}
