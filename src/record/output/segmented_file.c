// The file that is being recorded to.
//
// Segments are dropped by copying the others to a new file, which then takes the old one's name. So
// the file opens whenever it is read, and whenever tokay is killed.
#include "record/output/segmented_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "record/output/record_file.h"
#include "store/store.h"

enum {
	PIECE_BYTES = 64 << 10,
	STEP_BYTES = 4 << 20,
};

struct snapshot {
	int source; // The output's file as it was, whatever has been dropped since.
	int64_t offset;
	int64_t end;
	struct tk_record_file file;
	tk_saved_function *saved;
	void *context;
};

struct tk_segmented_file {
	struct tk_record_file file;
	struct tk_store_writer *writer;
	TK_ARRAY(struct tk_segment) segments;
	TK_ARRAY(struct snapshot) snapshots;
	int64_t max_bytes;

	size_t dropping; // How many segments `successor` leaves out; 0 if there is none.
	int64_t copied_to;
	struct tk_record_file successor;
};

struct tokay_error *tk_segmented_file_create(const char *path, struct tk_segmented_file **out)
{
	struct tk_segmented_file *output = *out = TK_NEW(struct tk_segmented_file, 1);
	output->successor = TK_NO_RECORD_FILE;
	TK_TRY(tk_record_file_open(path, &output->file));
	tk_record_file_protect(&output->file);
	tk_segmented_file_begin_segment(output, 0);
	return NULL;
}

static void end_snapshot(struct tk_segmented_file *output, struct tokay_error *error)
{
	struct snapshot snapshot = output->snapshots.items[0];
	memmove(output->snapshots.items, output->snapshots.items + 1,
		--output->snapshots.count * sizeof snapshot);
	tk_auto_close(&snapshot.source);
	tk_record_file_release(&snapshot.file);
	snapshot.saved(snapshot.context, error);
}

void tk_segmented_file_abandon_saves(struct tk_segmented_file *output)
{
	while (output->snapshots.count)
		end_snapshot(output, tk_error("the recording stopped before it was saved"));
}

void tk_segmented_file_destroy(struct tk_segmented_file *output)
{
	if (!output)
		return;
	tk_segmented_file_abandon_saves(output);
	tk_store_writer_destroy(output->writer);
	tk_record_file_release(&output->successor);
	tk_record_file_release(&output->file);
	free(output->snapshots.items);
	free(output->segments.items);
	free(output);
}

struct tokay_error *tk_segmented_file_publish(struct tk_segmented_file *output)
{
	return tk_record_file_publish(&output->file);
}

void tk_segmented_file_limit(struct tk_segmented_file *output, int64_t max_bytes)
{
	output->max_bytes = max_bytes;
}

bool tk_segmented_file_is_file(const struct tk_segmented_file *output)
{
	struct stat status;
	return !fstat(output->file.fd, &status) && S_ISREG(status.st_mode);
}

struct tokay_error *tk_segmented_file_restore(struct tk_segmented_file *output)
{
	return tk_record_file_restore(&output->file);
}

const char *tk_segmented_file_shown_path(const struct tk_segmented_file *output)
{
	return output->file.shown_path;
}

const char *tk_segmented_file_path(const struct tk_segmented_file *output)
{
	return output->file.path;
}

int tk_segmented_file_reopen(const struct tk_segmented_file *output)
{
	TK_AUTO(free) char *path = tk_format("/proc/self/fd/%d", output->file.fd);
	return tk_segmented_file_is_file(output) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

int64_t tk_segmented_file_bytes(const struct tk_segmented_file *output)
{
	return TK_MAX(lseek(output->file.fd, 0, SEEK_CUR), (off_t)0);
}

const struct tk_segment *tk_segmented_file_segments(const struct tk_segmented_file *output,
						    size_t *count)
{
	*count = output->segments.count;
	return output->segments.items;
}

static struct tokay_error *in_output(const struct tk_segmented_file *output,
				     struct tokay_error *error)
{
	return output->file.path ? tk_error_in_file(error, output->file.path) : error;
}

struct tokay_error *tk_segmented_file_append(struct tk_segmented_file *output,
					     const struct tk_profile *profile)
{
	return in_output(output, tk_store_append(output->writer, profile));
}

static struct tokay_error *read_exactly(int fd, void *out, size_t size, int64_t offset)
{
	ssize_t got = pread(fd, out, size, offset);
	if (got < 0)
		return tk_error_os(errno, NULL, "cannot read the recording back");
	return (size_t)got == size ? NULL : tk_error("something else has shortened the recording");
}

struct tokay_error *tk_segmented_file_end_segment(struct tk_segmented_file *output,
						  struct tk_buffer *copy)
{
	TK_TRY(in_output(output, tk_store_end(output->writer)));
	if (!copy)
		return NULL;
	int64_t offset = output->segments.items[output->segments.count - 1].offset;
	size_t size = (size_t)(tk_segmented_file_bytes(output) - offset);
	char *room = tk_buffer_reserve(copy, size);
	copy->size += size;
	return in_output(output, read_exactly(output->file.fd, room, size, offset));
}

// Copies from `*offset` towards `end`, and advances it.
static struct tokay_error *copy_some(int from, int64_t *offset, int64_t end,
				     struct tk_record_file *to, bool all)
{
	TK_AUTO(free) char *piece = tk_realloc(NULL, PIECE_BYTES, 1);
	for (end = all ? end : TK_MIN(end, *offset + STEP_BYTES); *offset < end;) {
		size_t size = (size_t)TK_MIN(end - *offset, (int64_t)PIECE_BYTES);
		TK_TRY(read_exactly(from, piece, size, *offset));
		TK_TRY(tk_record_file_write(to, piece, size));
		*offset += (int64_t)size;
	}
	return NULL;
}

struct tokay_error *tk_segmented_file_drop(struct tk_segmented_file *output, size_t count)
{
	if (output->dropping || !count)
		return NULL;
	TK_TRY(tk_record_file_open(output->file.path, &output->successor));
	tk_record_file_protect(&output->successor);
	output->dropping = count;
	output->copied_to = output->segments.items[count].offset;
	return NULL;
}

static struct tokay_error *fill_successor(struct tk_segmented_file *output, bool all)
{
	return copy_some(output->file.fd, &output->copied_to, tk_segmented_file_bytes(output),
			 &output->successor, all);
}

static struct tokay_error *change_to_successor(struct tk_segmented_file *output)
{
	TK_TRY(tk_record_file_replace(&output->file, &output->successor));

	struct tk_segment *segments = output->segments.items;
	int64_t dropped_bytes = segments[output->dropping].offset;
	output->segments.count -= output->dropping;
	memmove(segments, segments + output->dropping, output->segments.count * sizeof *segments);
	for (size_t i = 0; i < output->segments.count; i++)
		segments[i].offset -= dropped_bytes;
	output->dropping = 0;
	return NULL;
}

static struct tokay_error *go_on_dropping(struct tk_segmented_file *output, bool to_the_end)
{
	TK_TRY(fill_successor(output, to_the_end));
	return output->copied_to < tk_segmented_file_bytes(output) ? NULL
								   : change_to_successor(output);
}

static size_t count_in_the_way(const struct tk_segmented_file *output, size_t size)
{
	if (!output->max_bytes)
		return 0;
	int64_t excess = tk_segmented_file_bytes(output) + (int64_t)size - output->max_bytes;
	size_t count = 0;
	while (count + 1 < output->segments.count && output->segments.items[count].offset < excess)
		count++;
	return count;
}

static struct tokay_error *write_within_limit(void *context, const void *data, size_t size)
{
	struct tk_segmented_file *output = context;
	size_t in_the_way = count_in_the_way(output, size);
	if (!in_the_way)
		return tk_record_file_write(&output->file, data, size);
	if (output->dropping < in_the_way) {
		tk_record_file_release(&output->successor);
		output->dropping = 0;
		TK_TRY(tk_error_within(tk_segmented_file_drop(output, in_the_way),
				       "cannot make room"));
	}
	TK_TRY(fill_successor(output, true));
	// These may be the first bytes of the only segment that stays, and an empty file does not
	// open.
	TK_TRY(tk_record_file_write(&output->successor, data, size));
	return change_to_successor(output);
}

void tk_segmented_file_begin_segment(struct tk_segmented_file *output, int64_t label)
{
	tk_store_writer_destroy(output->writer);
	output->writer = tk_store_writer_create(write_within_limit, output);
	TK_PUSH(output->segments, {tk_segmented_file_bytes(output), label});
}

static struct tokay_error *open_snapshot(const struct tk_segmented_file *output, const char *path,
					 struct snapshot *snapshot)
{
	if (!tk_segmented_file_is_file(output))
		return tk_error("%s: cannot save: the recording goes to a device or pipe", path);
	if (tk_record_file_is_at(&output->file, path))
		return tk_error("%s: cannot save there: it is the file being recorded to", path);
	TK_TRY(tk_record_file_open(path, &snapshot->file));
	snapshot->source = fcntl(output->file.fd, F_DUPFD_CLOEXEC, 0);
	return snapshot->source < 0 ? tk_error_os(errno, path, "cannot save") : NULL;
}

void tk_segmented_file_save(struct tk_segmented_file *output, const char *path,
			    tk_saved_function *saved, void *context)
{
	struct snapshot snapshot = {.end = tk_segmented_file_bytes(output),
				    .file = TK_NO_RECORD_FILE,
				    .saved = saved,
				    .context = context};
	struct tokay_error *error = open_snapshot(output, path, &snapshot);
	if (error) {
		tk_record_file_release(&snapshot.file);
		saved(context, error);
		return;
	}
	TK_PUSH(output->snapshots, snapshot);
}

static struct tokay_error *go_on_saving(struct snapshot *snapshot, bool to_the_end)
{
	struct tk_record_file *file = &snapshot->file;
	TK_TRY(tk_error_in_file(
		copy_some(snapshot->source, &snapshot->offset, snapshot->end, file, to_the_end),
		file->path));
	if (snapshot->offset < snapshot->end)
		return NULL;
	TK_TRY(tk_error_in_file(tk_store_end_copy(file->fd), file->path));
	return tk_record_file_publish(file);
}

struct tokay_error *tk_segmented_file_work(struct tk_segmented_file *output, bool to_the_end)
{
	while (output->snapshots.count) {
		struct snapshot *snapshot = &output->snapshots.items[0];
		struct tokay_error *error = go_on_saving(snapshot, to_the_end);
		if (!error && snapshot->offset < snapshot->end)
			break;
		end_snapshot(output, error);
	}
	return output->dropping ? in_output(output, go_on_dropping(output, to_the_end)) : NULL;
}
