// The file that is being recorded to.
//
// Parts are dropped by copying the others to a new file, which then takes the old one's name. So
// the file opens whenever it is read, and whenever tokay is killed.
#include "record/output/segmented_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/write.h"
#include "record/output/record_file.h"
#include "store/store.h"

enum {
	PIECE_BYTES = 64 << 10,
	STEP_BYTES = 4 << 20,
};

struct snapshot {
	int source; // The tape's file as it was, whatever has been dropped since.
	int64_t offset;
	int64_t end;
	struct tk_record_file file;
	tk_saved_function *saved;
	void *context;
};

struct tk_segmented_file {
	struct tk_record_file file;
	struct tk_store_writer *writer;
	TK_ARRAY(struct tk_segment) parts;
	TK_ARRAY(struct snapshot) snapshots;
	int64_t max_bytes;

	size_t dropping; // How many parts `successor` leaves out; 0 if there is none.
	int64_t copied_to;
	struct tk_record_file successor;
};

struct tokay_error *tk_segmented_file_create(const char *path, struct tk_segmented_file **out)
{
	struct tk_segmented_file *tape = *out = TK_NEW(struct tk_segmented_file, 1);
	tape->successor.fd = -1;
	TK_TRY(tk_record_file_open(path, &tape->file));
	tk_segmented_file_begin_segment(tape, 0);
	return NULL;
}

static void end_snapshot(struct tk_segmented_file *tape, struct tokay_error *error)
{
	struct snapshot snapshot = tape->snapshots.items[0];
	memmove(tape->snapshots.items, tape->snapshots.items + 1,
		--tape->snapshots.count * sizeof snapshot);
	tk_auto_close(&snapshot.source);
	tk_record_file_release(&snapshot.file);
	snapshot.saved(snapshot.context, error);
}

void tk_segmented_file_abandon_saves(struct tk_segmented_file *tape)
{
	while (tape->snapshots.count)
		end_snapshot(tape, tk_error("the recording stopped before it was saved"));
}

void tk_segmented_file_destroy(struct tk_segmented_file *tape)
{
	if (!tape)
		return;
	tk_segmented_file_abandon_saves(tape);
	tk_store_writer_destroy(tape->writer);
	tk_record_file_release(&tape->successor);
	tk_record_file_release(&tape->file);
	free(tape->snapshots.items);
	free(tape->parts.items);
	free(tape);
}

struct tokay_error *tk_segmented_file_publish(struct tk_segmented_file *tape)
{
	return tk_record_file_publish(&tape->file);
}

void tk_segmented_file_limit(struct tk_segmented_file *tape, int64_t max_bytes)
{
	tape->max_bytes = max_bytes;
}

bool tk_segmented_file_is_file(const struct tk_segmented_file *tape)
{
	struct stat status;
	return !fstat(tape->file.fd, &status) && S_ISREG(status.st_mode);
}

struct tokay_error *tk_segmented_file_restore(struct tk_segmented_file *tape)
{
	return tk_record_file_restore(&tape->file);
}

const char *tk_segmented_file_shown_path(const struct tk_segmented_file *tape)
{
	return tape->file.shown_path;
}

const char *tk_segmented_file_path(const struct tk_segmented_file *tape)
{
	return tape->file.path;
}

int tk_segmented_file_reopen(const struct tk_segmented_file *tape)
{
	TK_AUTO(free) char *path = tk_format("/proc/self/fd/%d", tape->file.fd);
	return tk_segmented_file_is_file(tape) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

int64_t tk_segmented_file_bytes(const struct tk_segmented_file *tape)
{
	return TK_MAX(lseek(tape->file.fd, 0, SEEK_CUR), (off_t)0);
}

const struct tk_segment *tk_segmented_file_segments(const struct tk_segmented_file *tape,
						    size_t *count)
{
	*count = tape->parts.count;
	return tape->parts.items;
}

static struct tokay_error *in_tape(const struct tk_segmented_file *tape, struct tokay_error *error)
{
	return tape->file.path ? tk_error_in_file(error, tape->file.path) : error;
}

struct tokay_error *tk_segmented_file_append(struct tk_segmented_file *tape,
					     const struct tk_profile *profile)
{
	return in_tape(tape, tk_store_append(tape->writer, profile));
}

static struct tokay_error *read_exactly(int fd, void *out, size_t size, int64_t offset)
{
	ssize_t got = pread(fd, out, size, offset);
	if (got < 0)
		return tk_error_os(errno, NULL, "cannot read the recording back");
	return (size_t)got == size ? NULL : tk_error("something else has shortened the recording");
}

struct tokay_error *tk_segmented_file_end_segment(struct tk_segmented_file *tape,
						  struct tk_buffer *copy)
{
	TK_TRY(in_tape(tape, tk_store_end(tape->writer)));
	if (!copy)
		return NULL;
	int64_t offset = tape->parts.items[tape->parts.count - 1].offset;
	size_t size = (size_t)(tk_segmented_file_bytes(tape) - offset);
	char *room = tk_buffer_reserve(copy, size);
	copy->size += size;
	return in_tape(tape, read_exactly(tape->file.fd, room, size, offset));
}

// Copies from `*offset` towards `end`, and advances it.
static struct tokay_error *copy_some(int from, int64_t *offset, int64_t end, int to, bool all)
{
	TK_AUTO(free) char *piece = tk_realloc(NULL, PIECE_BYTES, 1);
	for (end = all ? end : TK_MIN(end, *offset + STEP_BYTES); *offset < end;) {
		size_t size = (size_t)TK_MIN(end - *offset, (int64_t)PIECE_BYTES);
		TK_TRY(read_exactly(from, piece, size, *offset));
		TK_TRY(tk_write_all(to, piece, size));
		*offset += (int64_t)size;
	}
	return NULL;
}

struct tokay_error *tk_segmented_file_drop(struct tk_segmented_file *tape, size_t count)
{
	if (tape->dropping || !count)
		return NULL;
	TK_TRY(tk_record_file_open(tape->file.path, &tape->successor));
	tape->dropping = count;
	tape->copied_to = tape->parts.items[count].offset;
	return NULL;
}

static struct tokay_error *fill_successor(struct tk_segmented_file *tape, bool all)
{
	return copy_some(tape->file.fd, &tape->copied_to, tk_segmented_file_bytes(tape),
			 tape->successor.fd, all);
}

static struct tokay_error *change_to_successor(struct tk_segmented_file *tape)
{
	TK_TRY(tk_record_file_replace(&tape->file, &tape->successor));

	struct tk_segment *parts = tape->parts.items;
	int64_t dropped_bytes = parts[tape->dropping].offset;
	tape->parts.count -= tape->dropping;
	memmove(parts, parts + tape->dropping, tape->parts.count * sizeof *parts);
	for (size_t i = 0; i < tape->parts.count; i++)
		parts[i].offset -= dropped_bytes;
	tape->dropping = 0;
	return NULL;
}

static struct tokay_error *go_on_dropping(struct tk_segmented_file *tape, bool to_the_end)
{
	TK_TRY(fill_successor(tape, to_the_end));
	return tape->copied_to < tk_segmented_file_bytes(tape) ? NULL : change_to_successor(tape);
}

static size_t count_in_the_way(const struct tk_segmented_file *tape, size_t size)
{
	if (!tape->max_bytes)
		return 0;
	int64_t excess = tk_segmented_file_bytes(tape) + (int64_t)size - tape->max_bytes;
	size_t count = 0;
	while (count + 1 < tape->parts.count && tape->parts.items[count].offset < excess)
		count++;
	return count;
}

static struct tokay_error *write_within_limit(void *context, const void *data, size_t size)
{
	struct tk_segmented_file *tape = context;
	size_t in_the_way = count_in_the_way(tape, size);
	if (!in_the_way)
		return tk_write_all(tape->file.fd, data, size);
	if (tape->dropping < in_the_way) {
		tk_record_file_release(&tape->successor);
		tape->dropping = 0;
		TK_TRY(tk_error_within(tk_segmented_file_drop(tape, in_the_way),
				       "cannot make room"));
	}
	TK_TRY(fill_successor(tape, true));
	// These may be the first bytes of the only part that stays, and an empty file does not
	// open.
	TK_TRY(tk_write_all(tape->successor.fd, data, size));
	return change_to_successor(tape);
}

void tk_segmented_file_begin_segment(struct tk_segmented_file *tape, int64_t label)
{
	tk_store_writer_destroy(tape->writer);
	tape->writer = tk_store_writer_create(write_within_limit, tape);
	TK_PUSH(tape->parts, {tk_segmented_file_bytes(tape), label});
}

static struct tokay_error *open_snapshot(const struct tk_segmented_file *tape, const char *path,
					 struct snapshot *snapshot)
{
	if (!tk_segmented_file_is_file(tape))
		return tk_error("%s: cannot save: the recording goes to a device or pipe", path);
	struct stat own, target;
	if (!stat(path, &target) && !fstat(tape->file.fd, &own) && own.st_dev == target.st_dev &&
	    own.st_ino == target.st_ino)
		return tk_error("%s: cannot save there: it is the file being recorded to", path);
	TK_TRY(tk_record_file_open(path, &snapshot->file));
	snapshot->source = fcntl(tape->file.fd, F_DUPFD_CLOEXEC, 0);
	return snapshot->source < 0 ? tk_error_os(errno, path, "cannot save") : NULL;
}

void tk_segmented_file_save(struct tk_segmented_file *tape, const char *path,
			    tk_saved_function *saved, void *context)
{
	struct snapshot snapshot = {.end = tk_segmented_file_bytes(tape),
				    .file.fd = -1,
				    .saved = saved,
				    .context = context};
	struct tokay_error *error = open_snapshot(tape, path, &snapshot);
	if (error) {
		tk_record_file_release(&snapshot.file);
		saved(context, error);
		return;
	}
	TK_PUSH(tape->snapshots, snapshot);
}

static struct tokay_error *go_on_saving(struct snapshot *snapshot, bool to_the_end)
{
	struct tk_record_file *file = &snapshot->file;
	TK_TRY(tk_error_in_file(
		copy_some(snapshot->source, &snapshot->offset, snapshot->end, file->fd, to_the_end),
		file->path));
	if (snapshot->offset < snapshot->end)
		return NULL;
	TK_TRY(tk_error_in_file(tk_store_end_copy(file->fd), file->path));
	return tk_record_file_publish(file);
}

struct tokay_error *tk_segmented_file_work(struct tk_segmented_file *tape, bool to_the_end)
{
	while (tape->snapshots.count) {
		struct snapshot *snapshot = &tape->snapshots.items[0];
		struct tokay_error *error = go_on_saving(snapshot, to_the_end);
		if (!error && snapshot->offset < snapshot->end)
			break;
		end_snapshot(tape, error);
	}
	return tape->dropping ? in_tape(tape, go_on_dropping(tape, to_the_end)) : NULL;
}
