// Sums a profile's samples by slice of time, lane and stack.
#include "fleet/sums.h"

#include "base/hash.h"
#include "fleet/rows.h"

void tk_summer_release(struct tk_summer *summer)
{
	free(summer->sums.items);
	tk_index_release(&summer->index);
}

static void digest(struct tk_summer *summer, const void *data, size_t size)
{
	uint64_t link[] = {summer->digest, tk_content_hash(data, size)};
	summer->digest = tk_content_hash(link, sizeof link);
}

static uint64_t add_lane(struct tk_summer *summer, const struct tk_thread *thread,
			 enum tk_state state, uint32_t value)
{
	const struct tk_profile *profile = summer->profile;
	TK_AUTO(buffer) struct tk_buffer row = {0};
	tk_row_text(&row, tk_string(profile, profile->processes.items[thread->process].name));
	tk_row_text(&row, tk_string(profile, thread->name));
	tk_row_text(&row, tk_string(profile, thread->pool));
	tk_buffer_byte(&row, thread->main);
	tk_buffer_byte(&row, (uint8_t)state);
	tk_row_u64(&row, summer->kind);
	tk_buffer_byte(&row, (uint8_t)value);
	uint64_t hash = tk_content_hash(row.data, row.size);
	tk_dictionary_add(summer->lanes, hash, &row);
	return hash;
}

static void add(struct tk_summer *summer, struct tk_sum sum)
{
	struct tk_probe probe =
		tk_index_probe(&summer->index, tk_hash_add(sum.lane ^ sum.stack, sum.slice));
	for (uint32_t row; tk_index_next(&summer->index, &probe, &row);) {
		struct tk_sum *known = &summer->sums.items[row];
		if (known->stack == sum.stack && known->lane == sum.lane &&
		    known->slice == sum.slice) {
			known->amount += sum.amount;
			return;
		}
	}
	tk_index_add(&summer->index, &probe, (uint32_t)summer->sums.count);
	TK_PUSH(summer->sums, sum);
}

// The last slice takes what is left, so that the parts add up.
static void spread(struct tk_summer *summer, struct tk_sample sample, struct tk_sum sum)
{
	int64_t at_ns = sample.start_ns, end_ns = at_ns + sample.duration_ns;
	double amount = sum.amount, left = amount;
	for (sum.slice = (uint32_t)(TK_MAX(at_ns, INT64_C(0)) / summer->step_ns);; sum.slice++) {
		int64_t edge_ns = (sum.slice + INT64_C(1)) * summer->step_ns;
		bool last = end_ns <= edge_ns;
		sum.amount = last ? left
				  : amount * (double)(edge_ns - at_ns) / (double)sample.duration_ns;
		add(summer, sum);
		if (last)
			return;
		left -= sum.amount;
		at_ns = edge_ns;
	}
}

static void sum_thread(struct tk_summer *summer, const struct tk_thread *thread)
{
	const struct tk_profile *profile = summer->profile;
	const struct tk_samples *samples = &thread->samples;
	uint64_t lanes[TK_STATE_COUNT][TK_MAX_VALUES] = {0};
	digest(summer, &thread->tid, sizeof thread->tid);
	digest(summer, tk_string(profile, thread->name), strlen(tk_string(profile, thread->name)));
	for (size_t row = 0; row < samples->count; row++) {
		struct tk_sample sample = tk_sample_at(samples, row);
		uint64_t stack =
			sample.stack.i == TK_NONE ? 0 : summer->stack_hashes[sample.stack.i];
		summer->total += tk_sample_value(samples, row, profile->default_value);
		for (uint32_t value = 0; value < profile->values.count; value++) {
			double amount = tk_sample_value(samples, row, value) *
					tk_stored_scale(&profile->values.items[value]);
			if (!amount && value != profile->default_value)
				continue;
			uint64_t *lane = &lanes[sample.state][value];
			*lane = *lane ? *lane : add_lane(summer, thread, sample.state, value);
			spread(summer, sample, (struct tk_sum){*lane, stack, .amount = amount});

			uint64_t facts[] = {value * TK_STATE_COUNT + sample.state, stack,
					    (uint64_t)sample.start_ns, (uint64_t)sample.duration_ns,
					    0};
			memcpy(&facts[4], &amount, sizeof amount);
			digest(summer, facts, sizeof facts);
		}
	}
}

void tk_summer_run(struct tk_summer *summer)
{
	for (size_t i = 0; i < summer->profile->threads.count; i++)
		sum_thread(summer, &summer->profile->threads.items[i]);
}
