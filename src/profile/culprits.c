// Finds the function to blame for each jank.
#include "profile/culprits.h"

#include "base/map.h"

// Time summed by some key, and the key with the most.
struct tally {
	struct tk_map rows;
	TK_ARRAY(double) sums;
	uint64_t heaviest;
	double most;
};

static void tk_auto_tally(struct tally *tally)
{
	tk_map_release(&tally->rows);
	free(tally->sums.items);
}

static void add(struct tally *tally, uint64_t key, double ns)
{
	uint32_t *row = tk_map_slot(&tally->rows, key);
	if (*row == TK_NONE) {
		*row = (uint32_t)tally->sums.count;
		TK_PUSH(tally->sums, 0);
	}
	double sum = tally->sums.items[*row] += ns;
	if (sum > tally->most) {
		tally->most = sum;
		tally->heaviest = key;
	}
}

// For each stack, its innermost function that is not platform code, or none. Free it.
static tk_func_id *find_owners(const struct tk_profile *profile)
{
	const struct tk_stack_table *stacks = &profile->stacks;
	tk_func_id *owners = TK_NEW(tk_func_id, stacks->count);
	for (uint32_t row = 0; row < stacks->count; row++) {
		tk_func_id func = tk_frame(profile, stacks->frame[row])->func;
		if (!profile->categories.items[stacks->category[row]].platform &&
		    !(tk_func(profile, func)->flags & (TK_FUNC_SYNTHETIC | TK_FUNC_LABEL)))
			owners[row] = func;
		else
			owners[row] = stacks->parent[row].i == TK_NONE
					      ? TK_NO_FUNC
					      : owners[stacks->parent[row].i];
	}
	return owners;
}

struct search {
	struct tk_profile *profile;
	const tk_func_id *owners;
	const struct tk_samples *samples;
	size_t first; // The first sample that can touch the span.
	int64_t start_ns;
	int64_t end_ns;
};

// A stack with nothing but platform code is blamed on its innermost function.
static tk_func_id owner_of(const struct search *search, tk_stack_id stack)
{
	tk_func_id owner = search->owners[stack.i];
	return owner.i == TK_NONE ? tk_stack_frame(search->profile, stack)->func : owner;
}

// How much of a sample lies in the span, in the profile's default value.
static double weight_within(const struct search *search, size_t row)
{
	struct tk_sample sample = tk_sample_at(search->samples, row);
	if (sample.stack.i == TK_NONE)
		return 0;
	double weight = tk_sample_value(search->samples, row, search->profile->default_value);
	if (!sample.duration_ns)
		return sample.start_ns >= search->start_ns ? weight : 0;
	int64_t inside_ns = TK_MIN(search->end_ns, sample.start_ns + sample.duration_ns) -
			    TK_MAX(search->start_ns, sample.start_ns);
	return inside_ns > 0 ? weight * (double)inside_ns / (double)sample.duration_ns : 0;
}

#define FOR_EACH_SAMPLE(search, row)                                                            \
	for (size_t row = (search)->first; row < (search)->samples->count &&                    \
					   (search)->samples->start_ns[row] < (search)->end_ns; \
	     row++)

static bool is_unfinished(const struct tk_profile *profile, const struct tk_thread *thread,
			  const struct tk_marker *jank)
{
	return jank->field_count &&
	       !strcmp(tk_string(profile, thread->fields.items[jank->first_field].key),
		       TK_UNFINISHED_KEY);
}

static void name_culprit(const struct search *search, struct tk_marker *jank, bool unfinished)
{
	const struct tk_samples *samples = search->samples;
	TK_AUTO(tally) struct tally functions = {0};
	FOR_EACH_SAMPLE(search, row)
	{
		if (weight_within(search, row) > 0)
			add(&functions, owner_of(search, samples->stack[row]).i,
			    weight_within(search, row));
	}
	if (!functions.most)
		return;
	tk_func_id culprit = {(uint32_t)functions.heaviest};
	TK_AUTO(tally) struct tally states = {0};
	TK_AUTO(tally) struct tally stacks = {0};
	FOR_EACH_SAMPLE(search, row)
	{
		double weight = weight_within(search, row);
		if (weight <= 0 || owner_of(search, samples->stack[row]).i != culprit.i)
			continue;
		add(&states, tk_sample_state(samples, row), weight);
		add(&stacks, samples->stack[row].i, weight);
	}
	struct tk_profile *profile = search->profile;
	TK_AUTO(free)
	char *text = tk_format("%s, %s%s", tk_string(profile, tk_func(profile, culprit)->name),
			       tk_state_names[states.heaviest], unfinished ? ", unfinished" : "");
	jank->text = tk_intern(profile, text);
	jank->stack = (tk_stack_id){(uint32_t)stacks.heaviest};
}

void tk_profile_name_culprits(struct tk_profile *profile)
{
	TK_AUTO(free) tk_func_id *owners = NULL;
	for (size_t t = 0; t < profile->threads.count; t++) {
		struct tk_thread *thread = &profile->threads.items[t];
		struct search search = {profile, .samples = &thread->samples, .end_ns = TK_NO_TIME};
		for (size_t i = 0; i < thread->markers.count; i++) {
			struct tk_marker *jank = &thread->markers.items[i];
			if (jank->kind != TK_MARKER_JANK || jank->text.i ||
			    jank->end_ns <= search.end_ns)
				continue;
			search.owners = owners = owners ? owners : find_owners(profile);
			// Where janks overlap, as in an imported file, the earlier one has the
			// samples.
			search.start_ns = TK_MAX(jank->start_ns, search.end_ns);
			search.end_ns = jank->end_ns;
			const struct tk_samples *samples = search.samples;
			while (search.first < samples->count &&
			       samples->start_ns[search.first] +
					       tk_sample_duration_ns(samples, search.first) <
				       search.start_ns)
				search.first++;
			name_culprit(&search, jank, is_unfinished(profile, thread, jank));
		}
	}
}
