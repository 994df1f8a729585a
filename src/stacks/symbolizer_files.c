// The symbolizer's hold on each library's file and debug information.
#include "stacks/symbolizer_files.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>

#include "symbols/elf_file.h"

enum {
	MAX_DESCRIPTORS = 192,
	MAX_OPEN_BINARIES = 64, // Each has up to three more descriptors.
	DESCRIPTORS_TO_OPEN = 4,
	MAX_IDLE_UNPACKED_BYTES = 512 << 20,
	// Unpacking again is slow, so only a binary that has sat out this many uses counts as idle.
	IDLE_USES = 256,
};

struct library {
	char *path;
	char *build_id;
	// These are under the lock. The first two describe the best file that it has been given.
	bool had_file;
	struct tk_binary_file seen;
	struct tk_binary_file *file; // That one, while its descriptor is held.
	uint64_t last_use;
	bool lost; // It could not be opened, and no file has come since.

	bool warned;
	struct tk_binary *binary;
};

typedef TK_ARRAY(struct library *) library_list;

struct tk_symbolizer_files {
	struct tk_symbol_search *search;
	pthread_mutex_t lock;
	library_list all;  // By library id; under the lock.
	library_list held; // Those with a descriptor; under the lock.
	uint64_t uses;     // Under the lock.
	library_list open; // Those with a binary.
};

struct tk_symbolizer_files *tk_symbolizer_files_create(struct tk_symbol_search *search)
{
	struct tk_symbolizer_files *files = TK_NEW(struct tk_symbolizer_files, 1);
	files->search = search;
	pthread_mutex_init(&files->lock, NULL);
	return files;
}

static void destroy_library(struct library *library)
{
	if (!library)
		return;
	tk_binary_file_destroy(library->file);
	tk_binary_destroy(library->binary);
	free(library->path);
	free(library->build_id);
	free(library);
}

void tk_symbolizer_files_destroy(struct tk_symbolizer_files *files)
{
	if (!files)
		return;
	for (size_t i = 0; i < files->all.count; i++)
		destroy_library(files->all.items[i]);
	free(files->all.items);
	free(files->held.items);
	free(files->open.items);
	pthread_mutex_destroy(&files->lock);
	free(files);
}

static int by_last_use(const void *a, const void *b)
{
	const struct library *x = *(struct library *const *)a, *y = *(struct library *const *)b;
	return (x->last_use > y->last_use) - (x->last_use < y->last_use);
}

static struct library *remove_row(library_list *list, size_t row)
{
	struct library *library = list->items[row];
	memmove(&list->items[row], &list->items[row + 1], (--list->count - row) * sizeof(void *));
	return library;
}

static bool is_at_path(const char *path, const struct tk_binary_file *seen)
{
	struct stat now;
	return !stat(path, &now) && tk_same_file_state(&now, &seen->state);
}

// Of the older half, it prefers one that can be opened again.
static void drop_a_descriptor(struct tk_symbolizer_files *files)
{
	library_list *held = &files->held;
	qsort(held->items, held->count, sizeof(void *), by_last_use);
	size_t row = 0;
	while (row < held->count / 2 &&
	       !is_at_path(held->items[row]->path, &held->items[row]->seen))
		row++;
	struct library *library = remove_row(held, row < held->count / 2 ? row : 0);
	tk_binary_file_destroy(TK_TAKE(library->file));
}

static void remove_library(library_list *list, const struct library *library)
{
	for (size_t row = list->count; row--;)
		if (list->items[row] == library)
			remove_row(list, row);
}

static void hold(struct tk_symbolizer_files *files, struct library *library,
		 struct tk_binary_file *file)
{
	library->had_file = true;
	library->seen = (struct tk_binary_file){.status = file->status, .state = file->state};
	library->lost = false;
	if (library->file)
		remove_library(&files->held, library);
	tk_binary_file_destroy(TK_TAKE(library->file));
	if (file->fd < 0)
		return;
	if (files->held.count && (files->held.count >= tk_binary_files_allowance(MAX_DESCRIPTORS) ||
				  tk_binary_files_are_crowded()))
		drop_a_descriptor(files);
	library->file = tk_binary_file_share(file);
	TK_PUSH(files->held, library);
}

void tk_symbolizer_files_add(struct tk_symbolizer_files *files, uint32_t id, const char *path,
			     const char *build_id, struct tk_binary_file *file)
{
	pthread_mutex_lock(&files->lock);
	while (files->all.count <= id)
		TK_PUSH(files->all, NULL);
	struct library *library = files->all.items[id];
	if (!library) {
		library = files->all.items[id] = TK_NEW(struct library, 1);
		*library =
			(struct library){.path = tk_strdup(path), .build_id = tk_strdup(build_id)};
	}
	library->last_use = ++files->uses;
	if (file && file != library->file &&
	    (!library->had_file || (file->fd >= 0 && !tk_binary_file_is_intact(library->file))))
		hold(files, library, file);
	pthread_mutex_unlock(&files->lock);
}

// Takes the binary that is most due to be closed off the list, or gives NULL.
static struct tk_binary *take_surplus_binary(struct tk_symbolizer_files *files)
{
	library_list *open = &files->open;
	size_t idle_bytes = 0;
	pthread_mutex_lock(&files->lock);
	qsort(open->items, open->count, sizeof(void *), by_last_use);
	for (size_t i = 0; i < open->count && open->items[i]->last_use + IDLE_USES < files->uses;
	     i++)
		idle_bytes += tk_binary_unpacked_bytes(open->items[i]->binary);
	pthread_mutex_unlock(&files->lock);
	if (open->count <= tk_binary_files_allowance(MAX_OPEN_BINARIES) &&
	    idle_bytes <= MAX_IDLE_UNPACKED_BYTES)
		return NULL;
	struct library *oldest = remove_row(open, 0);
	return TK_TAKE(oldest->binary);
}

// `seen` describes the file that the process mapped. `fd` is that or a stand-in for it, or -1.
static struct tk_binary *open_binary(struct tk_symbolizer_files *files,
				     const struct library *library,
				     const struct tk_binary_file *seen, int fd)
{
	if (*library->build_id || (fd >= 0 && seen->status != TK_FILE_OPEN))
		return tk_binary_open(files->search, library->path, library->build_id, fd);

	// With no build id, only the file's size and time can tell that it is still the same.
	TK_AUTO(close) int opened = -1;
	if (fd < 0 && is_at_path(library->path, seen))
		fd = opened = open(library->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct tk_binary *binary =
		fd < 0 ? NULL : tk_binary_open(files->search, library->path, "", fd);
	struct stat now;
	if (binary && !fstat(fd, &now) && tk_same_file_state(&now, &seen->state))
		return binary;
	tk_binary_destroy(binary);
	return NULL;
}

// Why a library has no names, or not all of them. NULL if it has, or is simply not an ELF file.
static const char *explain(const struct library *library, const struct tk_binary_file *seen,
			   const struct tk_binary_file *file, bool short_of_descriptors)
{
	if (library->binary)
		return seen->status == TK_FILE_EXPORTS && file
			       ? "only exported functions have names: the file was deleted before "
				 "tokay could open it"
			       : NULL;
	bool unchanged = tk_binary_file_is_intact(file) || is_at_path(library->path, seen);
	// Without a descriptor, not even the file's path may have been learnt.
	if ((short_of_descriptors && (unchanged || seen->status == TK_FILE_EXPORTS)) ||
	    (seen->status == TK_FILE_NO_DESCRIPTOR && *library->path != '/'))
		return "some functions have no name: tokay has too few descriptors to read the "
		       "file; "
		       "raise `ulimit -n`";
	if (seen->status == TK_FILE_MISSING)
		return "some functions have no name: the file was deleted, or tokay may not read "
		       "it";
	if (!file && seen->status != TK_FILE_OVERWRITTEN && access(library->path, F_OK))
		return seen->status == TK_FILE_NO_DESCRIPTOR
			       ? "some functions have no name: the file was deleted while tokay "
				 "had too "
				 "few descriptors to hold it; raise `ulimit -n`"
			       : "some functions have no name: the file was deleted before it was "
				 "read";
	return unchanged ? NULL
			 : "some functions have no name: the file changed before it was read";
}

static bool can_open_descriptors(void)
{
	int fds[DESCRIPTORS_TO_OPEN], count = 0;
	while (count < DESCRIPTORS_TO_OPEN && (fds[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
		count++;
	bool enough = count == DESCRIPTORS_TO_OPEN || (errno != EMFILE && errno != ENFILE);
	while (count)
		close(fds[--count]);
	return enough;
}

static void close_binary(struct tk_symbolizer_files *files, struct library *library)
{
	remove_library(&files->open, library);
	tk_binary_destroy(TK_TAKE(library->binary));
}

void tk_symbolizer_files_remove(struct tk_symbolizer_files *files, uint32_t id)
{
	pthread_mutex_lock(&files->lock);
	struct library *library = TK_TAKE(files->all.items[id]);
	remove_library(&files->held, library);
	pthread_mutex_unlock(&files->lock);
	remove_library(&files->open, library);
	destroy_library(library);
}

struct tk_binary *tk_symbolizer_files_open(struct tk_symbolizer_files *files, uint32_t id,
					   bool *put_off)
{
	pthread_mutex_lock(&files->lock);
	struct library *library = files->all.items[id];
	library->last_use = ++files->uses;
	bool lost = library->lost, had_file = library->had_file;
	struct tk_binary_file seen = library->seen;
	TK_AUTO(binary_file) struct tk_binary_file *file = tk_binary_file_share(library->file);
	pthread_mutex_unlock(&files->lock);

	if (library->binary && tk_binary_changed(library->binary))
		close_binary(files, library);
	if (library->binary || lost)
		return library->binary;

	bool enough;
	while (!(enough = can_open_descriptors()) && files->open.count)
		close_binary(files, files->open.items[0]);
	if (!enough && put_off) {
		*put_off = true;
		return NULL;
	}
	library->binary = open_binary(files, library, &seen, file ? file->fd : -1);
	const char *problem = had_file ? explain(library, &seen, file, !enough) : NULL;
	if (problem && !library->warned)
		tk_symbol_search_warn(files->search, "%s: %s", library->path, problem);
	library->warned |= problem != NULL;
	if (!library->binary) {
		pthread_mutex_lock(&files->lock);
		library->lost = enough && library->file == file;
		pthread_mutex_unlock(&files->lock);
		return NULL;
	}
	for (struct tk_binary *surplus;
	     files->open.count && (surplus = take_surplus_binary(files));)
		tk_binary_destroy(surplus);
	TK_PUSH(files->open, library);
	return library->binary;
}
