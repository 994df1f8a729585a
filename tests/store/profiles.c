// Seeded random profiles, and a way to compare two profiles.
#include "profiles.h"

#include <inttypes.h>

#include "base/write.h"

#define BELOW(limit) random_below(seed, limit)
#define ROW_OR_NONE(count) (BELOW(5) && (count) ? (uint32_t)BELOW(count) : TK_NONE)

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	*seed = *seed * 6364136223846793005 + 1442695040888963407;
	return (*seed >> 32 | *seed << 32) % limit;
}

// Of any width, so that every form of column occurs.
static uint64_t any_number(uint64_t *seed)
{
	uint64_t number = BELOW(UINT64_MAX);
	return number >> BELOW(64);
}

static tk_string_id any_string(struct tk_profile *profile, uint64_t *seed)
{
	TK_AUTO(free) char *text = tk_format("né %" PRIu64, BELOW(500));
	return tk_intern(profile, BELOW(8) ? text : "");
}

// The order in which an initialiser's parts are evaluated is open, but the same in each run.
#define STRING any_string(profile, seed)
#define CATEGORY (BELOW(2) ? TK_NO_CATEGORY : (uint8_t)BELOW(profile->categories.count))

static void grow_code(struct tk_profile *profile, uint64_t *seed, size_t size)
{
	tk_libraries_add(&profile->libraries,
			 (struct tk_library){STRING, STRING, STRING, BELOW(2)});
	size_t libraries = profile->libraries.rows.count;
	for (size_t n = 1 + BELOW(size); n; n--)
		tk_funcs_add(&profile->funcs, (struct tk_func){STRING,
							       {ROW_OR_NONE(libraries)},
							       STRING,
							       (uint32_t)any_number(seed),
							       (uint32_t)BELOW(80),
							       (uint32_t)BELOW(32),
							       any_number(seed)});
	for (size_t n = 1 + BELOW(size); n; n--) {
		struct tk_frame frame = {BELOW(4) ? any_number(seed) : TK_NO_ADDRESS,
					 {ROW_OR_NONE(libraries)},
					 {(uint32_t)BELOW(profile->funcs.rows.count)},
					 STRING,
					 (uint32_t)BELOW(9000),
					 (uint16_t)BELOW(3),
					 CATEGORY};
		tk_frame_id named = tk_frames_add(&profile->frames, frame);
		if (BELOW(3))
			continue;
		tk_frame_id bare =
			tk_frames_add(&profile->frames, tk_frame_at(frame.library, frame.address));
		if (BELOW(4))
			TK_PUSH(profile->namings, {bare, named});
	}
	for (size_t n = BELOW(size); n; n--)
		tk_stacks_add(&profile->stacks, (tk_stack_id){ROW_OR_NONE(profile->stacks.count)},
			      (tk_frame_id){(uint32_t)BELOW(profile->frames.rows.count)});
}

static void grow_threads(struct tk_profile *profile, uint64_t *seed)
{
	uint32_t row = tk_profile_add_process(profile, (int64_t)BELOW(99999), "process");
	profile->processes.items[BELOW(row + 1)] =
		(struct tk_process){(int64_t)any_number(seed),
				    -1,
				    STRING,
				    STRING,
				    STRING,
				    (int64_t)BELOW(100),
				    BELOW(2) ? TK_NO_TIME : (int64_t)BELOW(1000000)};
	for (size_t n = 1 + BELOW(3); n; n--)
		tk_profile_add_thread(profile, row, (int64_t)BELOW(99999), "thread");

	struct tk_thread *thread = &profile->threads.items[BELOW(profile->threads.count)];
	thread->name = STRING;
	thread->pool = STRING;
	thread->main = BELOW(2);
	thread->named = BELOW(2);
	thread->entry.i = ROW_OR_NONE(profile->frames.rows.count);
	thread->start_ns = (int64_t)BELOW(1000);
	thread->end_ns = BELOW(2) ? TK_NO_TIME : (int64_t)BELOW(1000000);
	TK_PUSH(profile->counters, {row, STRING, STRING, BELOW(2)});
}

static double any_value(uint64_t *seed, uint64_t style, int64_t duration_ns)
{
	if (style == 0)
		return duration_ns ? (double)duration_ns / 1e6 : 1;
	if (style == 1)
		return (double)any_number(seed) - 5;
	return BELOW(9) ? (double)BELOW(1000) / 7 : -0.0;
}

static void grow_samples(struct tk_profile *profile, struct tk_samples *samples, uint64_t *seed,
			 size_t size, uint64_t style)
{
	int64_t time_ns = (int64_t)BELOW(1000000) * 1000 - 5000;
	bool waits = BELOW(2), weighted = BELOW(2);
	for (size_t n = BELOW(size); n; n--) {
		struct tk_sample sample = {time_ns += (int64_t)BELOW(2000) * 1000,
					   .stack = {ROW_OR_NONE(profile->stacks.count)}};
		if (waits && !BELOW(4)) {
			sample.duration_ns = (int64_t)BELOW(100000) * 1000;
			sample.state = (enum tk_state)BELOW(TK_STATE_COUNT);
		}
		size_t row = tk_samples_add(samples, sample);
		for (uint32_t value = 0; weighted && value < profile->values.count; value++)
			tk_samples_set_value(
				samples, row, value,
				any_value(seed, (style + value) % 3, sample.duration_ns));
	}
}

static void add_marker(struct tk_profile *profile, struct tk_thread *thread, uint64_t *seed)
{
	int64_t start_ns = (int64_t)BELOW(1000000000);
	struct tk_marker marker = {start_ns,
				   BELOW(3) ? start_ns + (int64_t)BELOW(5000) : TK_NO_TIME,
				   STRING,
				   STRING,
				   {ROW_OR_NONE(profile->stacks.count)},
				   (uint32_t)thread->fields.count,
				   (uint16_t)BELOW(4),
				   CATEGORY};
	TK_PUSH(thread->markers, marker);
	for (size_t i = 0; i < marker.field_count; i++) {
		struct tk_field field = {STRING, (enum tk_field_type)BELOW(TK_FIELD_NUMBER + 1)};
		if (field.type <= TK_FIELD_PATH)
			field.text = STRING;
		else if (field.type == TK_FIELD_NUMBER)
			field.number = any_value(seed, 2, 0);
		else
			field.integer = -(int64_t)(any_number(seed) >> 1);
		TK_PUSH(thread->fields, field);
	}
}

static void grow_waits(struct tk_profile *profile, uint64_t *seed, size_t size)
{
	size_t threads = profile->threads.count;
	TK_PUSH(profile->wait_objects,
		{(uint8_t)BELOW(TK_WAIT_KINDS), ROW_OR_NONE(profile->processes.count),
		 any_number(seed), STRING, ROW_OR_NONE(threads)});
	for (size_t n = threads ? BELOW(size) : 0; n; n--) {
		struct tk_thread *thread = &profile->threads.items[BELOW(threads)];
		int64_t start_ns = (int64_t)BELOW(1000) * 1000;
		TK_PUSH(thread->waits, {start_ns,
					BELOW(9) ? start_ns + (int64_t)BELOW(5000) : TK_NO_TIME,
					(int64_t)BELOW(100),
					(uint32_t)any_number(seed),
					(uint32_t)BELOW(profile->wait_objects.count),
					ROW_OR_NONE(threads),
					{ROW_OR_NONE(profile->stacks.count)},
					(uint8_t)BELOW(TK_WAIT_OUTCOMES)});
	}
}

void grow_profile(struct tk_profile *profile, uint64_t *seed, size_t size)
{
	profile->command = STRING;
	profile->host = STRING;
	profile->user = STRING;
	profile->start_unix_ns = (int64_t)any_number(seed);
	profile->duration_ns += (int64_t)BELOW(1000000);
	profile->interval_ns = 1000000;
	profile->timeless = BELOW(2);
	profile->quality.lost += BELOW(3);
	profile->quality.lost_markers += BELOW(3);
	tk_profile_warn(profile, "warning %" PRIu64, BELOW(5));
	if (profile->categories.count < 9)
		TK_PUSH(profile->categories, {STRING, STRING, BELOW(2)});
	tk_profile_add_value(profile, "value", "unit", BELOW(3) ? 1e6 : 0.5);
	profile->default_value = (uint32_t)BELOW(profile->values.count);

	grow_code(profile, seed, size);
	grow_threads(profile, seed);
	uint64_t style = BELOW(3);
	for (size_t i = 0; i < profile->threads.count; i++) {
		grow_samples(profile, &profile->threads.items[i].samples, seed, size, style);
		for (size_t n = BELOW(size); n; n--)
			add_marker(profile, &profile->threads.items[i], seed);
	}
	for (size_t i = 0; i < profile->counters.count; i++)
		for (size_t n = BELOW(size); n; n--)
			TK_PUSH(profile->counters.items[i].points,
				{(int64_t)BELOW(1000000000000), any_value(seed, style, 0)});
	grow_waits(profile, seed, size);
}

#undef STRING
#define TEXT(id) tk_string(profile, id)

static void put_library(struct tk_buffer *out, const struct tk_profile *profile, tk_library_id id)
{
	if (id.i == TK_NONE)
		return;
	const struct tk_library *library = tk_library(profile, id);
	tk_buffer_printf(out, " library %s %s %s %d", TEXT(library->name), TEXT(library->path),
			 TEXT(library->build_id), library->managed);
}

static const char *category_name(const struct tk_profile *profile, uint8_t category)
{
	return category == TK_NO_CATEGORY ? "-" : TEXT(profile->categories.items[category].name);
}

static void put_frame(struct tk_buffer *out, const struct tk_profile *profile, tk_frame_id id)
{
	if (id.i == TK_NONE)
		return;
	const struct tk_frame *frame = tk_frame(profile, id);
	const struct tk_func *func = tk_func(profile, frame->func);
	tk_buffer_printf(out, " func %s %s %u %u %u %" PRIu64, TEXT(func->name), TEXT(func->file),
			 func->line, func->column, func->flags, func->distinction);
	put_library(out, profile, func->library);
	tk_buffer_printf(out, " at %" PRIx64 " %s %u %u %s", frame->address, TEXT(frame->file),
			 frame->line, frame->inline_depth, category_name(profile, frame->category));
	put_library(out, profile, frame->library);
}

// One for each stack, after one for no stack.
static uint64_t *hash_stacks(const struct tk_profile *profile)
{
	uint64_t *hashes = TK_NEW(uint64_t, profile->stacks.count + 1);
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (uint32_t row = 0; row < profile->stacks.count; row++) {
		text.size = 0;
		put_frame(&text, profile, profile->stacks.frame[row]);
		tk_buffer_text(&text, category_name(profile, profile->stacks.category[row]));
		// FNV-1a: a description is kept in a file, and base/hash.h may change.
		uint64_t hash = hashes[profile->stacks.parent[row].i + 1];
		for (size_t i = 0; i < text.size; i++)
			hash = (hash ^ (uint8_t)text.data[i]) * 0x100000001b3;
		hashes[row + 1] = hash;
	}
	return hashes;
}

static void put_fields(struct tk_buffer *out, const struct tk_profile *profile,
		       const struct tk_thread *thread, const struct tk_marker *marker)
{
	for (size_t i = 0; i < marker->field_count; i++) {
		const struct tk_field *field = &thread->fields.items[marker->first_field + i];
		tk_buffer_printf(out, " %s:%d=", TEXT(field->key), field->type);
		if (field->type <= TK_FIELD_PATH)
			tk_buffer_text(out, TEXT(field->text));
		else
			tk_buffer_printf(out, "%" PRIx64, field->integer);
	}
}

static void put_wait(struct tk_buffer *out, const struct tk_profile *profile,
		     const struct tk_wait *wait, const uint64_t *stacks)
{
	const struct tk_wait_object *object = &profile->wait_objects.items[wait->object];
	tk_buffer_printf(out, "\nwait %" PRId64 " %" PRId64 " %" PRId64 " %u %d %u %" PRIx64,
			 wait->start_ns, wait->end_ns, wait->length_ns, wait->count, wait->outcome,
			 wait->waker, stacks[wait->waker_stack.i + 1]);
	tk_buffer_printf(out, " on %d %u %" PRIx64 " %s %u", object->kind, object->process,
			 object->address, TEXT(object->name), object->peer);
}

static void put_thread(struct tk_buffer *out, const struct tk_profile *profile,
		       const struct tk_thread *thread, const uint64_t *stacks)
{
	tk_buffer_printf(out, "\nthread %u %" PRId64 " %s %s %d %d %" PRId64 " %" PRId64,
			 thread->process, thread->tid, TEXT(thread->name), TEXT(thread->pool),
			 thread->main, thread->named, thread->start_ns, thread->end_ns);
	put_frame(out, profile, thread->entry);
	for (size_t row = 0; row < thread->samples.count; row++) {
		struct tk_sample sample = tk_sample_at(&thread->samples, row);
		tk_buffer_printf(out, "\nsample %" PRId64 " %" PRId64 " %" PRIx64 " %d",
				 sample.start_ns, sample.duration_ns, stacks[sample.stack.i + 1],
				 sample.state);
		for (uint32_t value = 0; value < profile->values.count; value++)
			tk_buffer_printf(out, " %a", tk_sample_value(&thread->samples, row, value));
	}
	for (size_t row = 0; row < thread->markers.count; row++) {
		const struct tk_marker *marker = &thread->markers.items[row];
		tk_buffer_printf(out, "\nmarker %" PRId64 " %" PRId64 " %s %s %" PRIx64 " %s",
				 marker->start_ns, marker->end_ns, TEXT(marker->name),
				 TEXT(marker->text), stacks[marker->stack.i + 1],
				 category_name(profile, marker->category));
		put_fields(out, profile, thread, marker);
	}
	for (size_t row = 0; row < thread->waits.count; row++)
		put_wait(out, profile, &thread->waits.items[row], stacks);
}

static void put_description(struct tk_buffer *out, const struct tk_profile *profile)
{
	tk_buffer_printf(out, "%s %s %s %" PRId64 " %" PRId64 " %" PRId64 " %d %d %u",
			 TEXT(profile->command), TEXT(profile->host), TEXT(profile->user),
			 profile->start_unix_ns, profile->duration_ns, profile->interval_ns,
			 profile->timeless, profile->incomplete, profile->default_value);
	tk_buffer_printf(out, " %" PRIu64 " %" PRIu64 " %" PRIu64, profile->quality.lost,
			 profile->quality.lost_markers, profile->quality.unnamed);
	for (size_t i = 0; i < profile->warnings.count; i++)
		tk_buffer_printf(out, "\nwarning %s", TEXT(profile->warnings.items[i]));
	for (size_t i = 0; i < profile->categories.count; i++) {
		const struct tk_category *category = &profile->categories.items[i];
		tk_buffer_printf(out, "\ncategory %s %s %d", TEXT(category->name),
				 TEXT(category->color), category->platform);
	}
	for (size_t i = 0; i < profile->values.count; i++) {
		const struct tk_value *value = &profile->values.items[i];
		tk_buffer_printf(out, "\nvalue %s %s %a", TEXT(value->name), TEXT(value->unit),
				 value->ns_per_unit);
	}
}

char *describe_profile(const struct tk_profile *profile)
{
	struct tk_buffer out = {0};
	put_description(&out, profile);
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct tk_process *process = &profile->processes.items[i];
		tk_buffer_printf(&out,
				 "\nprocess %" PRId64 " %" PRId64 " %s %s %s %" PRId64 " %" PRId64,
				 process->pid, process->parent_pid, TEXT(process->name),
				 TEXT(process->command), TEXT(process->sampler), process->start_ns,
				 process->end_ns);
	}
	TK_AUTO(free) uint64_t *stacks = hash_stacks(profile);
	for (size_t i = 0; i < profile->threads.count; i++)
		put_thread(&out, profile, &profile->threads.items[i], stacks);
	for (size_t i = 0; i < profile->counters.count; i++) {
		const struct tk_counter *counter = &profile->counters.items[i];
		tk_buffer_printf(&out, "\ncounter %u %s %s %d", counter->process,
				 TEXT(counter->name), TEXT(counter->unit), counter->cumulative);
		for (size_t row = 0; row < counter->points.count; row++)
			tk_buffer_printf(&out, "\n%" PRId64 " %a",
					 counter->points.items[row].time_ns,
					 counter->points.items[row].value);
	}
	tk_buffer_string(&out);
	return out.data;
}

void assert_success(struct tokay_error *error)
{
	if (error)
		fail_msg("%s", error->message);
}

void assert_same_profile(const struct tk_profile *a, const struct tk_profile *b, uint64_t seed)
{
	TK_AUTO(free) char *first = describe_profile(a);
	TK_AUTO(free) char *second = describe_profile(b);
	size_t same = 0;
	while (first[same] && first[same] == second[same])
		same++;
	size_t from = same - TK_MIN(same, (size_t)100);
	if (first[same] != second[same])
		fail_msg("seed %" PRIu64 ":\n%.200s\nbecame\n%.200s", seed, first + from,
			 second + from);
}

size_t count_samples(const struct tk_profile *profile)
{
	size_t count = 0;
	for (size_t i = 0; i < profile->threads.count; i++)
		count += profile->threads.items[i].samples.count;
	return count;
}

struct tokay_error *write_to_fd(void *context, const void *data, size_t size)
{
	const int *fd = context;
	return tk_write_all(*fd, data, size);
}
