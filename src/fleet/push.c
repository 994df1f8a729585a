// Stores profiles in a fleet.
#include "fleet/push.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>

#include "analysis/memory/flatten.h"
#include "base/log.h"
#include "fleet/rows.h"
#include "fleet/schema.h"
#include "fleet/stacks.h"
#include "fleet/sums.h"
#include "formats/demangle.h"
#include "formats/open.h"
#include "profile/categories.h"
#include "profile/prepare.h"

enum {
	USUAL_STEP_S = 10,
	// A wait has a row in each slice that it covers.
	MOST_SLICES = 1000,
	FULL_RECORDINGS = 1000,
	FULL_BYTES = 32 << 20,
};

struct entry {
	uint64_t id;
	uint64_t content_id; // The same as `id`, unless the user gave another host or start.
	uint64_t host_hash;
	bool has_own_start; // It is the user's or the profile's, not the date of a file.
	uint64_t push;
	uint32_t start_s;
	uint32_t step_s;
	struct tk_sum *sums;
	size_t sum_count;
	struct tk_buffer row; // Of `recordings`, from `id` on.

	// Set for a file that `fleet pull` wrote, unless the user gave another host or start.
	char *pulled_name;
	char *pulled_filter; // SQL that finds the recordings that it may be the sum of.
};

struct tk_batch {
	TK_ARRAY(struct entry) entries;
	size_t sum_count;
	struct tk_stack_dictionaries code;
	struct tk_dictionary lanes;
};

struct tk_batch *tk_batch_create(void)
{
	struct tk_batch *batch = TK_NEW(struct tk_batch, 1);
	batch->code.frames.table = "frames";
	batch->code.stacks.table = "stacks";
	batch->lanes.table = "lanes";
	return batch;
}

static void clear(struct tk_batch *batch)
{
	for (size_t i = 0; i < batch->entries.count; i++) {
		free(batch->entries.items[i].sums);
		free(batch->entries.items[i].pulled_name);
		free(batch->entries.items[i].pulled_filter);
		tk_buffer_release(&batch->entries.items[i].row);
	}
	TK_CLEAR(batch->entries);
	batch->sum_count = 0;
	tk_dictionary_clear(&batch->code.frames);
	tk_dictionary_clear(&batch->code.stacks);
	tk_dictionary_clear(&batch->lanes);
}

void tk_batch_destroy(struct tk_batch *batch)
{
	if (batch)
		clear(batch);
	free(batch);
}

bool tk_batch_is_full(const struct tk_batch *batch)
{
	size_t bytes = batch->sum_count * sizeof(struct tk_sum) + batch->code.frames.bytes.size +
		       batch->code.stacks.bytes.size;
	return batch->entries.count >= FULL_RECORDINGS || bytes >= FULL_BYTES;
}

static void put_value_names(struct tk_buffer *out, const struct tk_profile *profile)
{
	tk_buffer_uleb(out, profile->values.count);
	for (size_t i = 0; i < profile->values.count; i++)
		tk_row_text(out, tk_string(profile, profile->values.items[i].name));
	tk_buffer_uleb(out, profile->values.count);
	for (size_t i = 0; i < profile->values.count; i++)
		tk_row_text(out, tk_string(profile, profile->values.items[i].unit));
}

// A hash of which values a profile has. Their rates are not part of it.
static uint64_t kind_of(const struct tk_profile *profile)
{
	TK_AUTO(buffer) struct tk_buffer facts = {0};
	put_value_names(&facts, profile);
	for (size_t i = 0; i < profile->values.count; i++)
		tk_buffer_byte(&facts, profile->values.items[i].ns_per_unit > 0);
	tk_buffer_byte(&facts, (uint8_t)profile->default_value);
	return tk_content_hash(facts.data, facts.size);
}

// Nothing that the user or this machine supplies is part of it.
static uint64_t content_id_of(const struct tk_profile *profile, uint64_t samples_digest)
{
	TK_AUTO(buffer) struct tk_buffer facts = {0};
	tk_row_u64(&facts, samples_digest);
	put_value_names(&facts, profile);
	tk_row_u64(&facts, (uint64_t)profile->start_unix_ns);
	tk_row_text(&facts, tk_string(profile, profile->host));
	tk_row_text(&facts, tk_string(profile, profile->command));
	return tk_content_hash(facts.data, facts.size);
}

static uint64_t hash_text(const char *text)
{
	return tk_content_hash(text, strlen(text));
}

// Equal content from another host or time is another recording. What this machine supplies by
// default stays out, so that a push can be repeated from a copy of the file.
static uint64_t id_of(const struct tk_profile *profile, uint64_t content_id,
		      const struct tk_push_options *options)
{
	bool other_host =
		options->host && strcmp(options->host, tk_string(profile, profile->host)) != 0;
	bool other_start =
		options->start_s && options->start_s != profile->start_unix_ns / TK_NS_PER_S;
	uint64_t facts[] = {content_id, other_host ? hash_text(options->host) : 0,
			    other_start ? options->start_s : 0};
	return other_host || other_start ? tk_content_hash(facts, sizeof facts) : content_id;
}

// The build id of the binary in which most of the main threads' stacks start.
static const char *find_build_id(const struct tk_profile *profile)
{
	const struct tk_stack_table *stacks = &profile->stacks;
	TK_AUTO(free) uint32_t *outermost = TK_NEW(uint32_t, stacks->count);
	for (uint32_t row = 0; row < stacks->count; row++) {
		uint32_t parent = stacks->parent[row].i;
		tk_library_id library = tk_stack_frame(profile, (tk_stack_id){row})->library;
		outermost[row] = parent == TK_NONE ? 0 : outermost[parent];
		if (!outermost[row] && library.i != TK_NONE)
			outermost[row] = tk_library(profile, library)->build_id.i;
	}
	TK_AUTO(free) uint64_t *votes = TK_NEW(uint64_t, profile->strings.texts.count);
	uint32_t best = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		for (size_t row = 0; row < thread->samples.count; row++) {
			uint32_t stack = thread->samples.stack[row].i;
			uint32_t id = stack == TK_NONE ? 0 : outermost[stack];
			if (id && (votes[id] += thread->main ? UINT32_MAX : 1) > votes[best])
				best = id;
		}
	}
	return tk_string(profile, (tk_string_id){best});
}

static void describe(struct entry *entry, const struct tk_summer *summer,
		     const struct tk_push_options *options)
{
	const struct tk_profile *profile = summer->profile;
	char own_host[HOST_NAME_MAX + 1] = "";
	gethostname(own_host, sizeof own_host - 1);
	struct tk_buffer *row = &entry->row;
	tk_row_u64(row, entry->id);
	tk_row_u64(row, entry->push);
	tk_row_u32(row, entry->start_s);
	tk_row_u64(row, (uint64_t)profile->duration_ns);
	const char *host = options->host     ? options->host
			   : profile->host.i ? tk_string(profile, profile->host)
					     : own_host;
	entry->host_hash = hash_text(host);
	tk_row_text(row, host);
	tk_row_text(row, tk_string(profile, profile->command));
	tk_row_text(row, find_build_id(profile));
	tk_buffer_uleb(row, options->tags.count);
	for (size_t i = 0; i < options->tags.count; i++)
		tk_row_text(row, options->tags.items[i]);
	tk_row_text(row, tk_string(profile, profile->format));
	tk_row_f64(row, summer->total);
	tk_row_u64(row, entry->sum_count);
	tk_row_u32(row, entry->step_s);

	tk_row_u64(row, summer->kind);
	put_value_names(row, profile);
	tk_buffer_uleb(row, profile->values.count);
	for (size_t i = 0; i < profile->values.count; i++)
		tk_row_f64(row, profile->values.items[i].ns_per_unit);
	tk_buffer_byte(row, (uint8_t)profile->default_value);
	tk_row_u64(row, (uint64_t)profile->interval_ns);
	tk_buffer_byte(row, tk_profile_has_own_categories(profile));

	tk_row_u64(row, profile->quality.lost);
	tk_buffer_byte(row, profile->incomplete);
	tk_buffer_uleb(row, profile->warnings.count);
	for (size_t i = 0; i < profile->warnings.count; i++)
		tk_row_text(row, tk_string(profile, profile->warnings.items[i]));
}

static int64_t find_start_s(const struct tk_profile *profile, const char *path)
{
	struct stat file;
	if (profile->start_unix_ns >= TK_NS_PER_S)
		return profile->start_unix_ns / TK_NS_PER_S;
	bool is_file = strcmp(path, "-") != 0 && !stat(path, &file) && S_ISREG(file.st_mode);
	return TK_MAX((is_file ? file.st_mtime : time(NULL)) - profile->duration_ns / TK_NS_PER_S,
		      0);
}

static bool was_pulled(const struct tk_profile *profile)
{
	for (size_t i = 0; i < profile->processes.count; i++)
		if (profile->processes.items[i].summed)
			return true;
	return false;
}

// A pulled file has a host only if all its recordings had that one.
static char *filter_for_sources(const struct tk_profile *profile, int64_t start_s)
{
	TK_AUTO(buffer) struct tk_buffer sql = {0};
	tk_buffer_printf(&sql, "start BETWEEN %" PRId64 " AND %" PRId64, start_s,
			 start_s + TK_MAX(profile->duration_ns - 1, 0) / TK_NS_PER_S);
	if (profile->host.i) {
		tk_buffer_text(&sql, " AND host = ");
		tk_put_sql_text(&sql, tk_string(profile, profile->host));
	}
	return tk_strdup(tk_buffer_string(&sql));
}

// The fleet keeps sums, and the peaks of one recording's parts do not add up to anything.
static struct tokay_error *flatten_streams(struct tk_profile *profile, bool is_part)
{
	if (!profile->streams.count)
		return NULL;
	struct tk_flattening how = {tk_list_stream_values(profile, false), -TK_MAX_TIME_NS,
				    TK_MAX_TIME_NS + 1, .is_summed_with_earlier_parts = is_part};
	size_t kept = 0;
	for (size_t i = 0; i < how.values.count; i++)
		if (!is_part || how.values.items[i].measure != TK_PEAK)
			how.values.items[kept++] = how.values.items[i];
	how.values.count = kept;
	struct tokay_error *error = tk_flatten_streams(profile, &how);
	free(how.values.items);
	return error;
}

struct tokay_error *tk_batch_add(struct tk_batch *batch, const char *path,
				 const struct tk_push_options *options)
{
	const char *name = strcmp(path, "-") ? path : "standard input";
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	TK_TRY(tk_open(path, &(struct tk_open_options){.as_stored = true}, &profile));
	TK_TRY(tk_error_in_file(flatten_streams(profile, options->is_part), name));

	int64_t start_s = options->start_s ? options->start_s : find_start_s(profile, path);
	int64_t duration_s = profile->duration_ns / TK_NS_PER_S + 1;
	if (start_s + duration_s > UINT32_MAX)
		return tk_error("%s: ends after the year 2105; give its start with --time", name);
	int64_t step_s = options->step_s ? options->step_s : USUAL_STEP_S;
	step_s *= duration_s / (step_s * MOST_SLICES) + 1;
	struct entry entry = {.start_s = (uint32_t)start_s, .step_s = (uint32_t)step_s};
	if (getrandom(&entry.push, sizeof entry.push, 0) != sizeof entry.push)
		return tk_error_os(errno, NULL, "cannot get random numbers");

	TK_AUTO(free) uint64_t *stack_hashes = tk_stacks_encode(&batch->code, profile);
	// Frames are stored as the file has them. Pools are found as a report would find them.
	tk_profile_demangle(profile);
	TK_TRY(tk_profile_prepare(profile, NULL));
	TK_AUTO(summer)
	struct tk_summer summer = {profile, stack_hashes, kind_of(profile), step_s * TK_NS_PER_S,
				   &batch->lanes};
	tk_summer_run(&summer);
	entry.content_id = content_id_of(profile, summer.digest);
	entry.id = id_of(profile, entry.content_id, options);
	entry.has_own_start = options->start_s || profile->start_unix_ns >= TK_NS_PER_S;
	if (was_pulled(profile) && entry.id == entry.content_id) {
		entry.pulled_name = tk_strdup(name);
		entry.pulled_filter = filter_for_sources(profile, start_s);
	}
	entry.sum_count = summer.sums.count;
	entry.sums = TK_TAKE(summer.sums.items);
	describe(&entry, &summer, options);
	batch->sum_count += entry.sum_count;
	TK_PUSH(batch->entries, entry);
	if (options->tells_warnings)
		for (size_t i = 0; i < profile->warnings.count; i++)
			tk_log(TK_LOG_WARNING, "%s: %s", name,
			       tk_string(profile, profile->warnings.items[i]));
	return NULL;
}

static void put_samples(struct tk_buffer *out, const struct entry *entry, uint32_t now_s)
{
	for (const struct tk_sum *sum = entry->sums; sum < entry->sums + entry->sum_count; sum++) {
		tk_row_u32(out, now_s);
		tk_row_u32(out, entry->start_s / TK_FLEET_PERIOD_S);
		tk_row_u64(out, entry->push);
		tk_row_u32(out, entry->start_s + sum->slice * entry->step_s);
		tk_row_u64(out, sum->lane);
		tk_row_u64(out, sum->stack);
		tk_row_f64(out, sum->amount);
	}
}

// A key for a stored row that has this content and host, and this start unless that is 0.
static uint64_t origin_key(uint64_t content_id, uint64_t host_hash, uint32_t start_s)
{
	uint64_t facts[] = {content_id, host_hash, start_s};
	return tk_content_hash(facts, sizeof facts);
}

static void note_stored(void *context, struct tk_cursor *row)
{
	struct tk_map *stored = context;
	uint64_t id = tk_cursor_u64(row);
	uint32_t start_s = tk_cursor_u32(row);
	size_t length = tk_row_take_length(row);
	const uint8_t *host = tk_cursor_bytes(row, length);
	uint64_t host_hash = tk_content_hash(host, host ? length : 0);
	*tk_map_slot(stored, id) = 0;
	*tk_map_slot(stored, origin_key(id, host_hash, start_s)) = 0;
	*tk_map_slot(stored, origin_key(id, host_hash, 0)) = 0;
}

static struct tokay_error *find_stored(const struct tk_batch *batch, struct tk_fleet *fleet,
				       struct tk_map *stored)
{
	tk_keys ids = {0};
	for (size_t i = 0; i < batch->entries.count; i++) {
		TK_PUSH(ids, batch->entries.items[i].id);
		TK_PUSH(ids, batch->entries.items[i].content_id);
	}
	struct tokay_error *error = tk_fleet_select(
		fleet, (struct tk_select){"id, start, host", &ids, note_stored, stored},
		"FROM `%s`.recordings WHERE id GLOBAL IN keys AND toUInt32(pushed) >= %u",
		fleet->database, fleet->oldest_s);
	free(ids.items);
	return error;
}

// A row under the content's own id may have just the host and start that the user now gives.
static bool is_stored(const struct tk_map *stored, const struct entry *entry)
{
	uint64_t origin = origin_key(entry->content_id, entry->host_hash,
				     entry->has_own_start ? entry->start_s : 0);
	return tk_map_get(stored, entry->id) != UINT32_MAX ||
	       tk_map_get(stored, origin) != UINT32_MAX;
}

// A pulled file is a sum of recordings. Stored beside them, it would count each of them twice.
static struct tokay_error *has_sources(struct tk_fleet *fleet, const struct entry *entry, bool *out)
{
	uint64_t count = 0;
	if (entry->pulled_filter)
		TK_TRY(tk_fleet_number(fleet, &count, "count()",
				       "FROM `%s`.recordings WHERE %s AND "
				       "toUInt32(pushed) >= %u",
				       fleet->database, entry->pulled_filter, fleet->oldest_s));
	if (count)
		tk_log(TK_LOG_WARNING,
		       "%s: not stored: it was pulled from a fleet, and this one has recordings of "
		       "the same time, which would count twice; if they are others, push it with a "
		       "--host of its own",
		       entry->pulled_name);
	*out = count > 0;
	return NULL;
}

static struct tokay_error *push(struct tk_batch *batch, struct tk_fleet *fleet,
				struct tk_push_counts *counts)
{
	TK_TRY(tk_fleet_open(fleet));
	TK_AUTO(map) struct tk_map stored = {0};
	TK_TRY(find_stored(batch, fleet, &stored));

	TK_AUTO(buffer) struct tk_buffer samples = {0}, recordings = {0};
	size_t fresh = 0;
	for (size_t i = 0; i < batch->entries.count; i++) {
		const struct entry *entry = &batch->entries.items[i];
		bool known = is_stored(&stored, entry);
		if (!known)
			TK_TRY(has_sources(fleet, entry, &known));
		if (known)
			continue;
		*tk_map_slot(&stored, entry->id) = 0;
		fresh++;
		put_samples(&samples, entry, fleet->now_s);
		tk_row_u32(&recordings, fleet->now_s);
		tk_buffer_put(&recordings, entry->row.data, entry->row.size);
	}
	if (fresh) {
		TK_TRY(tk_dictionary_store(fleet, &batch->code.frames));
		TK_TRY(tk_dictionary_store(fleet, &batch->code.stacks));
		TK_TRY(tk_dictionary_store(fleet, &batch->lanes));
		TK_TRY(tk_fleet_insert(fleet, "samples", &samples));
		TK_TRY(tk_fleet_insert(fleet, "recordings", &recordings));
	}
	counts->stored += fresh;
	counts->known += batch->entries.count - fresh;
	return NULL;
}

struct tokay_error *tk_batch_push(struct tk_batch *batch, struct tk_fleet *fleet,
				  struct tk_push_counts *counts)
{
	struct tokay_error *error = batch->entries.count ? push(batch, fleet, counts) : NULL;
	clear(batch);
	return error;
}
