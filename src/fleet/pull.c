// Sums a fleet's recordings inside ClickHouse.
//
// Each kind of recording becomes one profile. These are joined as `tokay merge` joins files, so
// that values and rates are reconciled in one place.
#include "fleet/pull.h"

#include <inttypes.h>

#include "fleet/rows.h"
#include "fleet/schema.h"
#include "fleet/stacks.h"
#include "fleet/sums.h"
#include "fleet/survey.h"
#include "profile/merge.h"
#include "profile/summed.h"

enum {
	// Every slice repeats the stacks, so their number multiplies the work and the result.
	MOST_USUAL_SLICES = 12,
};

struct lane {
	const char *process;
	const char *thread;
	const char *pool;
	bool main;
	enum tk_state state;
	uint64_t kind;
	uint32_t value;
	uint32_t row; // Of its thread, in the profile of its kind.
};

struct pull {
	struct tk_fleet_survey survey;
	uint32_t step_s;
	int64_t duration_ns;
	TK_ARRAY(struct tk_sum) sums;
	uint64_t rows; // That the sums were made from.
	struct tk_map stacks;
	struct tk_map lane_rows;
	TK_ARRAY(struct lane) lanes;
	int64_t last_id; // Of a process or thread.
};

static void tk_auto_pull(struct pull *pull)
{
	tk_profile_destroy(pull->survey.profile);
	tk_fleet_survey_release(&pull->survey);
	free(pull->sums.items);
	tk_map_release(&pull->stacks);
	tk_map_release(&pull->lane_rows);
	free(pull->lanes.items);
}

static uint32_t usual_step_s(int64_t duration_ns)
{
	static const uint32_t round_s[] = {1,   2,    5,    10,   20,   30,    60,    120,  300,
					   600, 1200, 1800, 3600, 7200, 10800, 21600, 43200};
	int64_t least_s = (duration_ns - 1) / TK_NS_PER_S / MOST_USUAL_SLICES + 1;
	for (size_t i = 0; i < TK_COUNT(round_s); i++)
		if (round_s[i] >= least_s)
			return round_s[i];
	return (uint32_t)((least_s + TK_DAY_S - 1) / TK_DAY_S * TK_DAY_S);
}

static struct tokay_error *plan_timeline(struct pull *pull, uint32_t step_s)
{
	const struct tk_fleet_survey *survey = &pull->survey;
	uint64_t duration_ns = survey->end_ns - (uint64_t)survey->first_start_s * TK_NS_PER_S;
	if (duration_ns > TK_MAX_TIME_NS / 2)
		return tk_error(
			"the recordings span decades; choose some with --since and --until");
	pull->duration_ns = (int64_t)duration_ns;
	// Whole multiples, or some slices would get more of the stored ones than others.
	uint64_t stored_s = TK_MAX(survey->step_s, 1U);
	uint64_t wanted_s = step_s ? step_s : usual_step_s(pull->duration_ns);
	pull->step_s = (uint32_t)((wanted_s + stored_s - 1) / stored_s * stored_s);
	return NULL;
}

static void take_sum(void *context, struct tk_cursor *row)
{
	struct pull *pull = context;
	uint64_t key = tk_cursor_u64(row);
	struct tk_sum sum = {.lane = tk_cursor_u64(row)};
	sum.slice = tk_cursor_u32(row);
	sum.stack = key - sum.lane - sum.slice;
	sum.amount = tk_cursor_f64(row);
	pull->rows += tk_cursor_u64(row);
	tk_map_slot(&pull->lane_rows, sum.lane);
	if (sum.stack)
		tk_map_slot(&pull->stacks, sum.stack);
	TK_PUSH(pull->sums, sum);
}

static struct tokay_error *fetch_sums(struct tk_fleet *fleet, struct pull *pull)
{
	const struct tk_fleet_survey *survey = &pull->survey;
	TK_AUTO(free)
	char *columns = tk_format("lane + stack + (intDiv(toUInt32(time - %u), toUInt32(%u)) AS "
				  "slice) AS together, any(lane), any(slice), sum(amount), count()",
				  survey->first_start_s, pull->step_s);
	// Grouping by the sum of the three keys is three times as fast as by the keys, and a sum of
	// hashes collides as rarely as a hash.
	TK_TRY(tk_fleet_select(
		fleet, (struct tk_select){columns, &survey->pushes, take_sum, pull},
		"FROM `%s`.samples WHERE period BETWEEN %u AND %u AND push GLOBAL IN "
		"keys GROUP BY together",
		fleet->database, survey->first_start_s / TK_FLEET_PERIOD_S,
		survey->last_start_s / TK_FLEET_PERIOD_S));
	return pull->rows == survey->rows
		       ? NULL
		       : tk_fleet_error_lost(fleet, "samples", pull->rows, survey->rows);
}

static uint32_t take_lane(void *context, struct tk_cursor *row)
{
	struct pull *pull = context;
	struct tk_profile *profile = pull->survey.profile;
	struct lane lane = {.process = tk_string(profile, tk_row_take_text(row, profile))};
	lane.thread = tk_string(profile, tk_row_take_text(row, profile));
	lane.pool = tk_string(profile, tk_row_take_text(row, profile));
	lane.main = tk_cursor_u8(row);
	uint8_t state = tk_cursor_u8(row);
	lane.state = state < TK_STATE_COUNT ? (enum tk_state)state : TK_RUNNING;
	lane.kind = tk_cursor_u64(row);
	lane.value = tk_cursor_u8(row);
	TK_PUSH(pull->lanes, lane);
	return (uint32_t)pull->lanes.count - 1;
}

static int compare_threads(const void *a, const void *b)
{
	const struct lane *x = *(struct lane *const *)a, *y = *(struct lane *const *)b;
	int order = strcmp(x->process, y->process);
	order = order ? order : y->main - x->main;
	order = order ? order : strverscmp(x->thread, y->thread);
	return order ? order : strcmp(x->pool, y->pool);
}

static void add_threads(struct pull *pull, const struct tk_kind *kind)
{
	struct tk_profile *profile = pull->survey.profile;
	TK_AUTO(free) struct lane **lanes = TK_NEW(struct lane *, pull->lanes.count);
	size_t count = 0;
	for (struct lane *lane = pull->lanes.items; lane < pull->lanes.items + pull->lanes.count;
	     lane++)
		if (lane->kind == kind->hash)
			lanes[count++] = lane;
	qsort(lanes, count, sizeof(struct lane *), compare_threads);

	for (size_t i = 0; i < count; i++) {
		// The numbers mean nothing, but other tools tell threads apart by them.
		if (!i || lanes[i]->process != lanes[i - 1]->process) {
			uint32_t row =
				tk_profile_add_process(profile, ++pull->last_id, lanes[i]->process);
			profile->processes.items[row].sampler = tk_intern(profile, TK_SUMS_SAMPLER);
			profile->processes.items[row].summed = true;
		}
		if (!i || compare_threads(&lanes[i], &lanes[i - 1])) {
			uint32_t row = tk_profile_add_thread(profile,
							     (uint32_t)profile->processes.count - 1,
							     ++pull->last_id, lanes[i]->thread);
			struct tk_thread *thread = &profile->threads.items[row];
			thread->pool = tk_intern(profile, lanes[i]->pool);
			thread->main = lanes[i]->main;
		}
		lanes[i]->row = (uint32_t)profile->threads.count - 1;
	}
}

static void add_samples(struct pull *pull, const struct tk_kind *kind)
{
	int64_t step_ns = pull->step_s * TK_NS_PER_S;
	for (const struct tk_sum *sum = pull->sums.items; sum < pull->sums.items + pull->sums.count;
	     sum++) {
		const struct lane *lane =
			&pull->lanes.items[tk_map_get(&pull->lane_rows, sum->lane)];
		if (lane->kind != kind->hash)
			continue;
		struct tk_sample sample = {.stack = {tk_map_get(&pull->stacks, sum->stack)},
					   .state = lane->state};
		sample.start_ns =
			TK_MIN((int64_t)sum->slice, pull->duration_ns / step_ns) * step_ns;
		sample.duration_ns = TK_MIN(step_ns, pull->duration_ns - sample.start_ns);
		struct tk_samples *samples =
			&pull->survey.profile->threads.items[lane->row].samples;
		size_t row = tk_samples_add(samples, sample);
		for (uint32_t value = 0; value < kind->values.count; value++)
			tk_samples_set_value(
				samples, row, value,
				value == lane->value
					? sum->amount / tk_stored_scale(&kind->values.items[value])
					: 0);
	}
}

// Keeps the profile's tables, which all kinds share, and replaces the rest.
static void start_kind(struct pull *pull, const struct tk_kind *kind)
{
	struct tk_profile *profile = pull->survey.profile;
	for (size_t i = 0; i < profile->threads.count; i++)
		tk_samples_release(&profile->threads.items[i].samples);
	profile->threads.count = profile->processes.count = 0;
	profile->values.count = profile->warnings.count = 0;
	for (size_t i = 0; i < kind->values.count; i++)
		TK_PUSH(profile->values, kind->values.items[i]);
	profile->default_value = kind->default_value;
	profile->interval_ns = kind->interval_ns;
	profile->format = tk_intern(profile, "tokay");
	profile->own_categories = kind->own_categories;
	profile->host = kind->host;
	profile->command = kind->command;
	profile->start_unix_ns = pull->survey.first_start_s * TK_NS_PER_S;
	profile->duration_ns = pull->duration_ns;
	profile->timeless = !pull->duration_ns;
	profile->incomplete = kind->incomplete;
	profile->quality.lost = kind->lost;
	if (kind->warned)
		tk_profile_warn(profile, "%s (%" PRIu64 " with this or another warning)",
				tk_string(profile, kind->warning), kind->warned);
}

static struct tokay_error *join_kinds(struct pull *pull, struct tk_profile **out)
{
	struct tk_profile *profile = pull->survey.profile;
	TK_AUTO(merger) struct tk_merger *merger = tk_merger_create();
	for (size_t i = 0; i < pull->survey.kinds.count; i++) {
		const struct tk_kind *kind = &pull->survey.kinds.items[i];
		start_kind(pull, kind);
		add_threads(pull, kind);
		add_samples(pull, kind);
		TK_TRY(tk_profile_finish(profile));
		TK_AUTO(free)
		char *name = kind->recordings == 1
				     ? tk_strdup("one recording")
				     : tk_format("a set of %zu recordings", kind->recordings);
		TK_TRY(tk_merger_add(merger, profile, name));
	}
	return tk_merger_finish(merger, out);
}

struct tokay_error *tk_fleet_pull(struct tk_fleet *fleet, const struct tk_fleet_filter *filter,
				  uint32_t step_s, struct tk_pulled *out)
{
	TK_TRY(tk_fleet_open(fleet));
	TK_AUTO(pull) struct pull pull = {.survey.profile = tk_profile_create()};
	TK_TRY(tk_fleet_survey(fleet, filter, &pull.survey));
	if (!pull.survey.pushes.count)
		return tk_fleet_error(fleet,
				      "no recording matches; tokay fleet list shows them all");
	TK_TRY(plan_timeline(&pull, step_s));
	TK_TRY(fetch_sums(fleet, &pull));
	TK_TRY(tk_dictionary_fetch(fleet, "lanes", &pull.lane_rows, take_lane, &pull));
	TK_TRY(tk_stacks_fetch(fleet, &pull.stacks, pull.survey.profile));
	*out = (struct tk_pulled){.recordings = pull.survey.pushes.count, .step_s = pull.step_s};
	return join_kinds(&pull, &out->profile);
}
