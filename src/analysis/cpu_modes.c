// Splits running time by whether the innermost frame is the kernel's.
#include "analysis/cpu_modes.h"

#include "analysis/pieces.h"
#include "profile/kernel_time.h"

enum mode {
	NEITHER,
	USER,
	KERNEL,
	MODES,
};

struct sums {
	const uint8_t *mode_of_stack;
	double weights[MODES];
};

TK_INLINE void add_piece(void *context, const struct tk_piece *piece)
{
	struct sums *sums = context;
	if (piece->sample.stack.i != TK_NONE)
		sums->weights[sums->mode_of_stack[piece->sample.stack.i]] += piece->weight;
}

static uint8_t *find_modes(const struct tk_result *result, const bool *kernel_funcs)
{
	const struct tk_profile *profile = result->profile;
	TK_AUTO(free) uint8_t *of_frame = TK_NEW(uint8_t, profile->frames.rows.count);
	for (size_t i = 0; i < profile->frames.rows.count; i++) {
		tk_func_id func = profile->frames.rows.items[i].func;
		const char *name = tk_string(profile, tk_func(profile, func)->name);
		if (strcmp(name, TK_UNSAMPLED_NAME) != 0)
			of_frame[i] = kernel_funcs[func.i] ? KERNEL : USER;
	}
	uint8_t *of_stack = TK_NEW(uint8_t, profile->stacks.count);
	for (tk_stack_id stack = {0}; stack.i < profile->stacks.count; stack.i++)
		if (tk_result_row(result, stack) != TK_NONE)
			of_stack[stack.i] = of_frame[profile->stacks.frame[stack.i].i];
	return of_stack;
}

// The ptrace sampler sees a thread's user stack even while it runs in the kernel.
static bool tells_modes_apart(const struct tk_profile *profile, const struct tk_thread *thread)
{
	tk_string_id sampler = profile->processes.items[thread->process].sampler;
	return strcmp(tk_string(profile, sampler), "ptrace") != 0;
}

struct tk_mode_times *tk_find_mode_times(const struct tk_result *result)
{
	const struct tk_profile *profile = result->profile;
	struct tk_selection timed = tk_selection_timed(result->selection);
	double ns_per_unit = tk_selection_ns_per_unit(&timed);
	TK_AUTO(free) bool *kernel_funcs = tk_find_kernel_funcs(profile);
	if (!kernel_funcs || !ns_per_unit)
		return NULL;
	TK_AUTO(free) uint8_t *mode_of_stack = find_modes(result, kernel_funcs);
	struct tk_mode_times *times = TK_NEW(struct tk_mode_times, profile->threads.count);
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		if (!tells_modes_apart(profile, &profile->threads.items[thread]))
			continue;
		struct sums sums = {mode_of_stack};
		struct tk_pieces pieces = tk_selection_pieces(&timed, thread);
		pieces.states = 1U << TK_RUNNING;
		tk_pieces_visit(pieces, add_piece, &sums);
		times[thread] = (struct tk_mode_times){sums.weights[USER] * ns_per_unit,
						       sums.weights[KERNEL] * ns_per_unit};
	}
	return times;
}
