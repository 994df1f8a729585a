// Recordings that are cut, damaged, malformed or from a later tokay, and writes that fail.
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "profiles.h"
#include "store/encode.h"

enum {
	FLUSHES = 3
};

struct recording {
	struct tk_buffer file;
	size_t flushes; // That succeeded.
	size_t bytes_after[FLUSHES];
	size_t samples_after[FLUSHES];
	char *failure;
};

static void tk_auto_recording(struct recording *recording)
{
	tk_buffer_release(&recording->file);
	free(recording->failure);
}

// Always the same one, on a disk with room for `room` bytes.
static struct recording record(rlim_t room)
{
	struct rlimit old;
	getrlimit(RLIMIT_FSIZE, &old);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){TK_MIN(room, old.rlim_max), old.rlim_max});
	TK_AUTO(close) int fd = memfd_create("recording", 0);
	TK_AUTO(store_writer)
	struct tk_store_writer *writer = tk_store_writer_create(write_to_fd, &fd);
	TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
	TK_AUTO(error) struct tokay_error *error = NULL;

	struct recording made = {0};
	for (uint64_t seed = 7, samples = 0; !error && made.flushes < FLUSHES;
	     made.flushes += !error) {
		grow_profile(profile, &seed, 4);
		error = tk_store_append(writer, profile);
		made.bytes_after[made.flushes] = (size_t)lseek(fd, 0, SEEK_CUR);
		made.samples_after[made.flushes] = samples += count_samples(profile);
		tk_profile_clear_events(profile);
	}
	error = error ? error : tk_store_end(writer);
	setrlimit(RLIMIT_FSIZE, &old);
	if (error) {
		made.failure = tk_strdup(error->message);
		TK_AUTO(error) struct tokay_error *with_room_again = tk_store_end(writer);
		assert_non_null(with_room_again);
	}

	size_t size = (size_t)lseek(fd, 0, SEEK_CUR);
	assert_int_equal(pread(fd, tk_buffer_reserve(&made.file, size), size, 0), size);
	made.file.size = size;
	return made;
}

// Checks that the bytes open with every flush that lies before `sound`, and say where they break.
static void assert_opens_up_to(const struct recording *whole, const char *bytes, size_t size,
			       size_t sound)
{
	// A copy of the exact size, so that the sanitizers see a read past its end.
	TK_AUTO(free) char *copy = memcpy(tk_realloc(NULL, size, 1), bytes, size);
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	assert_success(tk_store_read(copy, size, &profile));
	size_t samples = 0, flushed = 0;
	for (size_t i = 0; i < FLUSHES && whole->bytes_after[i] <= sound; i++) {
		samples = whole->samples_after[i];
		flushed = whole->bytes_after[i];
	}
	assert_int_equal(count_samples(profile), samples);
	assert_true(profile->incomplete);
	const char *warning =
		tk_string(profile, profile->warnings.items[profile->warnings.count - 1]);
	assert_memory_equal(warning, "byte ", 5);
	assert_in_range(strtoul(warning + 5, NULL, 10), flushed, sound);
}

static void assert_refused(const struct tk_buffer *file, const char *cause)
{
	struct tk_profile *profile;
	TK_AUTO(error) struct tokay_error *error = tk_store_read(file->data, file->size, &profile);
	if (!error || !strstr(error->message, cause))
		fail_msg("expected '%s', got '%s'", cause, error ? error->message : "a profile");
}

static void every_prefix_opens(void **state)
{
	TK_AUTO(recording) struct recording whole = record(RLIM_INFINITY);
	assert_true(whole.samples_after[FLUSHES - 1] > whole.samples_after[0]);
	for (size_t size = 1; size < whole.file.size; size++)
		assert_opens_up_to(&whole, whole.file.data, size, size);
}

static void every_prefix_of_a_long_flush_opens(void **state)
{
	uint64_t seed = 3;
	TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
	for (int step = 0; step < 2; step++)
		grow_profile(profile, &seed, 30000);
	TK_AUTO(buffer) struct tk_buffer file = {0};
	assert_success(tk_store_save(profile, TK_STORE_PLAIN, &file));

	struct tk_cursor in = tk_cursor_over(file.data, file.size);
	tk_cursor_bytes(&in, TK_STORE_HEADER_BYTES);
	size_t table_chunks = 0;
	for (struct tk_chunk chunk; !tk_chunk_next(&in, &chunk);) {
		TK_AUTO(profile) struct tk_profile *part = NULL;
		assert_success(tk_store_read(file.data, tk_cursor_offset(&in), &part));
		assert_int_equal(part->incomplete, chunk.kind != TK_CHUNK_END);
		table_chunks += chunk.kind == TK_CHUNK_TABLES;
	}
	assert_true(table_chunks > 1);
}

static void a_flipped_bit_gives_a_warning_that_says_where(void **state)
{
	TK_AUTO(recording) struct recording whole = record(RLIM_INFINITY);
	uint8_t *bytes = (uint8_t *)whole.file.data;
	for (size_t at = 0; at < whole.file.size; at++) {
		bytes[at] ^= 1U << at % 8;
		if (at < TK_STORE_HEADER_BYTES)
			assert_refused(&whole.file,
				       at < TK_STORE_MAGIC_BYTES ? "byte 0" : "version");
		else
			assert_opens_up_to(&whole, whole.file.data, whole.file.size, at);
		bytes[at] ^= 1U << at % 8;
	}
}

static void F1_a_write_may_fail_at_any_byte(void **state)
{
	signal(SIGXFSZ, SIG_IGN);
	TK_AUTO(recording) struct recording whole = record(RLIM_INFINITY);
	assert_null(whole.failure);
	for (size_t room = 1; room < whole.file.size; room++) {
		TK_AUTO(recording) struct recording part = record(room);
		assert_string_equal(part.failure, "cannot write: File too large");
		assert_int_equal(part.file.size, room);
		assert_true(!part.flushes || whole.bytes_after[part.flushes - 1] <= room);
		assert_opens_up_to(&whole, part.file.data, room, room);
	}
}

// Puts a chunk with a sound checksum before the end of a recording.
static void insert_chunk(struct tk_buffer *file, int kind, const void *blocks, size_t size)
{
	file->size -= 14;
	struct tk_chunk_writer writer = {.out = file, .kind = (enum tk_chunk_kind)kind};
	tk_buffer_put(&writer.blocks, blocks, size);
	tk_chunk_write(&writer);
	writer.kind = TK_CHUNK_END;
	tk_chunk_write(&writer);
	tk_chunk_writer_release(&writer);
}

#define INSERT(file, kind, ...) \
	insert_chunk(file, kind, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void what_a_later_tokay_adds_is_skipped(void **state)
{
	TK_AUTO(recording) struct recording now = record(RLIM_INFINITY);
	TK_AUTO(recording) struct recording later = record(RLIM_INFINITY);
	INSERT(&later.file, '?', 0xff, 0xff, 0xff);
	INSERT(&later.file, 'T', 99, 1, 2, 3, 0xff, 0xff, 0xff, 0);
	INSERT(&later.file, 'T', TK_TABLE_THREADS, 1, 40, 1, 0xff, 0xe8, 7, 1, 0xff, 0);
	// An instant at 5 ns: with a field of type 60, and with none.
	INSERT(&later.file, 'E', TK_TABLE_FIELDS, 1, 3, 2, 0, 60, 0, TK_TABLE_MARKERS, 1, 2, 2, 0,
	       5, 4, 2, 0, 1, 9, 2, 0, 1, 0);
	INSERT(&now.file, 'E', TK_TABLE_MARKERS, 1, 2, 2, 0, 5, 4, 2, 0, 1, 0);

	TK_AUTO(profile) struct tk_profile *expected = NULL;
	TK_AUTO(profile) struct tk_profile *loaded = NULL;
	assert_success(tk_store_read(now.file.data, now.file.size, &expected));
	assert_success(tk_store_read(later.file.data, later.file.size, &loaded));
	assert_same_profile(expected, loaded, 0);
	later.file.data[TK_STORE_MAGIC_BYTES] = 2;
	assert_refused(&later.file, "format version 2");
}

#define ASSERT_REFUSED(cause, ...)                                                \
	do {                                                                      \
		TK_AUTO(recording) struct recording made = record(RLIM_INFINITY); \
		INSERT(&made.file, 'T', __VA_ARGS__);                             \
		assert_refused(&made.file, cause);                                \
	} while (0)

static void F6_a_malformed_chunk_is_an_error(void **state)
{
	ASSERT_REFUSED("more rows than", TK_TABLE_SAMPLES, 0x80, 0x80, 4, 0);
	ASSERT_REFUSED("malformed block", TK_TABLE_SAMPLES, 0xff, 0xff, 0xff, 0x7f, 0);
	ASSERT_REFUSED("malformed block", TK_TABLE_SAMPLES, 1, 2, 50, 0);
	ASSERT_REFUSED("of table 16", TK_TABLE_SAMPLES, 1, 1, 2, 0, 60, 0);
	ASSERT_REFUSED("of table 16", TK_TABLE_SAMPLES, 2, 2, 4, 1, 0, 1, 9, 0);
	ASSERT_REFUSED("of table 12", TK_TABLE_THREADS, 1, 1, 2, 0, 60, 0);
	ASSERT_REFUSED("of table 4", TK_TABLE_DESCRIPTION, 1, 1, 2, 0, 1, 0);
	ASSERT_REFUSED("of table 18", TK_TABLE_MARKERS, 1, 9, 2, 0, 1, 0);
	ASSERT_REFUSED("of table 1", TK_TABLE_STRINGS, 2, 1, 4, 'x', 0, 'x', 0, 0);
	ASSERT_REFUSED("does not precede it", TK_TABLE_STACKS, 1, 2, 2, 0, 0x7f, 0);
	ASSERT_REFUSED("unknown stack", TK_TABLE_SAMPLES, 1, 3, 3, 0, 0xff, 0x3f, 0);
}

static void a_second_recording_in_the_file_is_told(void **state)
{
	TK_AUTO(recording) struct recording first = record(RLIM_INFINITY);
	TK_AUTO(recording) struct recording second = record(RLIM_INFINITY);
	tk_buffer_put(&first.file, second.file.data, second.file.size);
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	assert_success(tk_store_read(first.file.data, first.file.size, &profile));
	tk_string_id warning = profile->warnings.items[profile->warnings.count - 1];
	assert_non_null(strstr(tk_string(profile, warning), "tokay merge"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_prefix_opens),
		cmocka_unit_test(every_prefix_of_a_long_flush_opens),
		cmocka_unit_test(a_flipped_bit_gives_a_warning_that_says_where),
		cmocka_unit_test(F1_a_write_may_fail_at_any_byte),
		cmocka_unit_test(what_a_later_tokay_adds_is_skipped),
		cmocka_unit_test(F6_a_malformed_chunk_is_an_error),
		cmocka_unit_test(a_second_recording_in_the_file_is_told),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
