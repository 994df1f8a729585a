// Counts samples, and tells how densely a profile was sampled.
#include "analysis/sampling.h"

#include "analysis/pieces.h"
#include "analysis/sums.h"
#include "base/bits.h"
#include "profile/summed.h"

// In a recording, a row is one sample whatever it weighs. Other files may merge samples into one
// row, and then give their number in a value whose unit is "samples".
struct counter {
	const struct tk_profile *profile;
	bool is_recording;
	uint32_t count_values[TK_MAX_VALUES];
	uint32_t count_value_count;
	uint64_t *unsampled; // A bit for each stack; NULL if none is set.
};

static void tk_auto_counter(struct counter *counter)
{
	free(counter->unsampled);
}

bool tk_is_placeholder_thread(const struct tk_profile *profile, const struct tk_thread *thread)
{
	const char *name = tk_string(profile, thread->name);
	return !thread->tid &&
	       (!strcmp(name, "(unattributed)") || !strcmp(name, "(short-lived threads)"));
}

// Bits, unlike the stack table, stay in the processor's cache while millions of samples are read.
static uint64_t *find_unsampled_stacks(const struct tk_profile *profile)
{
	tk_string_id name;
	if (!tk_strings_find(&profile->strings, TK_UNSAMPLED_NAME, &name))
		return NULL;
	TK_AUTO(free) bool *of_frame = TK_NEW(bool, profile->frames.rows.count);
	for (size_t i = 0; i < profile->frames.rows.count; i++)
		of_frame[i] =
			tk_func(profile, profile->frames.rows.items[i].func)->name.i == name.i;
	uint64_t *bits = tk_bits_create(profile->stacks.count);
	const tk_frame_id *frames = profile->stacks.frame;
	for (uint32_t stack = 0, count = profile->stacks.count; stack < count; stack++)
		if (TK_UNLIKELY(of_frame[frames[stack].i]))
			tk_bits_add_if(bits, stack, true);
	return bits;
}

static struct counter start_counter(const struct tk_profile *profile, uint32_t value)
{
	struct counter counter = {profile, tk_is_recording(profile),
				  .unsampled = find_unsampled_stacks(profile)};
	for (uint32_t i = 0; i < profile->values.count; i++) {
		if (strcmp(tk_string(profile, profile->values.items[i].unit), "samples") != 0)
			continue;
		counter.count_values[counter.count_value_count++] = i;
		if (i == value) {
			counter.count_values[0] = i;
			counter.count_value_count = 1;
			break;
		}
	}
	return counter;
}

static bool is_unsampled(const struct counter *counter, tk_stack_id stack)
{
	return counter->unsampled && tk_bits_have(counter->unsampled, stack.i);
}

static uint64_t imported_count(const struct counter *counter, const struct tk_samples *samples,
			       size_t row)
{
	for (uint32_t i = 0; i < counter->count_value_count; i++) {
		double count = fabs(tk_sample_value(samples, row, counter->count_values[i]));
		// A fraction is the weight of one sample, as in a recording that was exported.
		if (count)
			return count < 0x1p53 && count == (double)(int64_t)count ? (uint64_t)count
										 : 1;
	}
	return !counter->profile->timeless && !tk_sample_duration_ns(samples, row);
}

// `summed` is the thread's tk_summed_counts().
TK_INLINE uint64_t samples_in_row(const struct counter *counter, const double *summed,
				  const struct tk_samples *samples, size_t row)
{
	if (counter->is_recording && tk_sample_state(samples, row) != TK_RUNNING)
		return 0;
	if (is_unsampled(counter, samples->stack[row]))
		return 0;
	return counter->is_recording ? tk_summed_count(summed, samples, row)
				     : imported_count(counter, samples, row);
}

struct thread_count {
	const struct counter *counter;
	const uint32_t *row_of_stack;
	const struct tk_samples *samples;
	const double *summed;
	size_t last_row; // A row that crosses several spans has a piece in each.
	uint64_t count;
};

TK_INLINE void count_piece(void *context, const struct tk_piece *piece)
{
	struct thread_count *thread = context;
	uint32_t stack = piece->sample.stack.i;
	if (!piece->weight || piece->row == thread->last_row || stack == TK_NONE ||
	    (thread->row_of_stack && thread->row_of_stack[stack] == TK_NONE))
		return;
	thread->last_row = piece->row;
	thread->count +=
		samples_in_row(thread->counter, thread->summed, thread->samples, piece->row);
}

// The same count as count_piece() gives for a recording, from the sums by stack.
static uint64_t count_recorded(const struct counter *counter, const struct tk_result *result)
{
	const struct tk_by_products *found = tk_result_by_products(result);
	uint64_t count = 0;
	for (size_t i = 0; i < found->running.count; i++) {
		struct tk_stack_count each = found->running.items[i];
		bool counts = tk_result_row(result, each.stack) != TK_NONE &&
			      !is_unsampled(counter, each.stack);
		count += counts ? each.count : 0;
	}
	return count;
}

static bool has_summed_thread(const struct tk_profile *profile)
{
	for (size_t i = 0; i < profile->threads.count; i++)
		if (tk_summed_counts(profile, &profile->threads.items[i]))
			return true;
	return false;
}

static uint64_t count_in_thread(const struct counter *counter, const struct tk_result *result,
				uint32_t index)
{
	const struct tk_thread *thread = &result->profile->threads.items[index];
	struct thread_count count = {counter, result->row_of_stack, &thread->samples,
				     tk_summed_counts(result->profile, thread), SIZE_MAX};
	tk_pieces_visit(tk_selection_pieces(result->selection, index), count_piece, &count);
	return count.count;
}

// Whether every row is one sample that weighs 1, so that a total is a count already.
static bool weights_are_counts(const struct counter *counter, const struct tk_selection *selection)
{
	const struct tk_profile *profile = selection->profile;
	if (counter->unsampled || counter->is_recording || selection->factors ||
	    !counter->count_value_count || counter->count_values[0] != selection->value)
		return false;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		if (samples->values[selection->value] || samples->duration_ns)
			return false;
	}
	return true;
}

uint64_t tk_count_samples(const struct tk_result *result)
{
	TK_AUTO(counter)
	struct counter counter = start_counter(result->profile, result->selection->value);
	if (counter.is_recording && !has_summed_thread(result->profile))
		return count_recorded(&counter, result);
	if (weights_are_counts(&counter, result->selection))
		return (uint64_t)result->total;
	uint64_t count = 0;
	for (uint32_t thread = 0; thread < result->profile->threads.count; thread++)
		count += count_in_thread(&counter, result, thread);
	return count;
}

static void add_thread(struct tk_sampling *sampling, const struct counter *counter,
		       const struct tk_thread *thread)
{
	const struct tk_profile *profile = counter->profile;
	const struct tk_samples *samples = &thread->samples;
	const double *summed = tk_summed_counts(profile, thread);
	double ns_per_unit = profile->values.items[profile->default_value].ns_per_unit;
	if (samples->count &&
	    (!sampling->stacks || samples->start_ns[0] < sampling->first_sample_ns))
		sampling->first_sample_ns = samples->start_ns[0];
	sampling->markers += thread->markers.count;
	for (size_t row = 0; row < samples->count; row++) {
		sampling->stacks += tk_summed_count(summed, samples, row);
		double weight = tk_sample_value(samples, row, profile->default_value);
		if (!weight || tk_sample_state(samples, row) != TK_RUNNING ||
		    samples->stack[row].i == TK_NONE)
			continue;
		sampling->running_ns += weight * ns_per_unit;
		if (is_unsampled(counter, samples->stack[row]))
			sampling->unsampled_ns += weight * ns_per_unit;
		sampling->samples += samples_in_row(counter, summed, samples, row);
	}
}

struct tk_sampling tk_profile_sampling(const struct tk_profile *profile)
{
	TK_AUTO(counter) struct counter counter = start_counter(profile, profile->default_value);
	struct tk_sampling sampling = {0};
	bool any_summed = false;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		const struct tk_process *process = &profile->processes.items[thread->process];
		double before_ns = sampling.unsampled_ns;
		add_thread(&sampling, &counter, thread);
		if (process->no_agent_reason.i && !process->sampler.i)
			sampling.stackless_ns += sampling.unsampled_ns - before_ns;
		sampling.threads += !tk_is_placeholder_thread(profile, thread);
		any_summed |= tk_thread_is_summed(profile, thread);
	}
	for (size_t i = 0; i < profile->processes.count; i++)
		sampling.processes += profile->processes.items[i].pid || !counter.is_recording ||
				      profile->processes.items[i].summed;
	if (sampling.running_ns > 0 && !profile->timeless && !any_summed)
		sampling.rate_hz = (double)sampling.samples / sampling.running_ns * 1e9;
	return sampling;
}
