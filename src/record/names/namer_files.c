// The namer's hold on each library's file and debug information.
#include "record/names/namer_files.h"

#include <fcntl.h>
#include <pthread.h>

#include "symbols/elf_file.h"

enum {
	MAX_DESCRIPTORS = 192,
	MAX_OPEN_BINARIES = 64, // Each has up to three more descriptors.
	MAX_IDLE_UNPACKED_BYTES = 512 << 20,
	// Unpacking again is slow, so only a binary that has sat out this many uses counts as idle.
	IDLE_USES = 256,
};

struct library {
	char *path;
	char *build_id;
	bool had_file;
	struct stat state; // Of the file that the process mapped.
	int fd;            // Under the lock.
	uint64_t last_use; // Under the lock.
	struct tk_binary *binary;
	bool lost;
};

typedef TK_ARRAY(struct library *) library_list;

struct tk_namer_files {
	struct tk_symbol_search *search;
	pthread_mutex_t lock;
	library_list all;  // By library id; under the lock.
	library_list held; // Those with a descriptor; under the lock.
	uint64_t uses;     // Under the lock.
	library_list open; // Those with a binary.
};

struct tk_namer_files *tk_namer_files_create(struct tk_symbol_search *search)
{
	struct tk_namer_files *files = TK_NEW(struct tk_namer_files, 1);
	files->search = search;
	pthread_mutex_init(&files->lock, NULL);
	return files;
}

static void destroy_library(struct library *library)
{
	if (!library)
		return;
	tk_auto_close(&library->fd);
	tk_binary_destroy(library->binary);
	free(library->path);
	free(library->build_id);
	free(library);
}

void tk_namer_files_destroy(struct tk_namer_files *files)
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

static bool is_at_its_path(const struct library *library)
{
	struct stat now;
	return !stat(library->path, &now) && tk_same_file_state(&now, &library->state);
}

// Of the older half, it prefers one that can be opened again.
static void drop_a_descriptor(struct tk_namer_files *files)
{
	library_list *held = &files->held;
	qsort(held->items, held->count, sizeof(void *), by_last_use);
	size_t row = 0;
	while (row < held->count / 2 && !is_at_its_path(held->items[row]))
		row++;
	struct library *library = remove_row(held, row < held->count / 2 ? row : 0);
	close(library->fd);
	library->fd = -1;
}

void tk_namer_files_add(struct tk_namer_files *files, uint32_t id, const char *path,
			const char *build_id, int fd)
{
	pthread_mutex_lock(&files->lock);
	while (files->all.count <= id)
		TK_PUSH(files->all, NULL);
	struct library *library = files->all.items[id];
	if (!library) {
		library = files->all.items[id] = TK_NEW(struct library, 1);
		*library = (struct library){
			.path = tk_strdup(path), .build_id = tk_strdup(build_id), .fd = -1};
		library->had_file = fd >= 0 && !fstat(fd, &library->state);
	}
	library->last_use = ++files->uses;
	if (fd >= 0 && library->fd < 0) {
		library->fd = fd;
		TK_PUSH(files->held, library);
	} else if (fd >= 0 && *build_id) {
		close(library->fd); // The newer file is the less likely to have been overwritten.
		library->fd = fd;
	} else if (fd >= 0) {
		close(fd);
	}
	if (files->held.count > MAX_DESCRIPTORS)
		drop_a_descriptor(files);
	pthread_mutex_unlock(&files->lock);
}

// Takes the binary that is most due to be closed off the list, or gives NULL.
static struct tk_binary *take_surplus_binary(struct tk_namer_files *files)
{
	library_list *open = &files->open;
	size_t idle_bytes = 0;
	pthread_mutex_lock(&files->lock);
	qsort(open->items, open->count, sizeof(void *), by_last_use);
	for (size_t i = 0; i < open->count && open->items[i]->last_use + IDLE_USES < files->uses;
	     i++)
		idle_bytes += tk_binary_unpacked_bytes(open->items[i]->binary);
	pthread_mutex_unlock(&files->lock);
	if (open->count <= MAX_OPEN_BINARIES && idle_bytes <= MAX_IDLE_UNPACKED_BYTES)
		return NULL;
	struct library *oldest = remove_row(open, 0);
	return TK_TAKE(oldest->binary);
}

static struct tk_binary *open_binary(struct tk_namer_files *files, struct library *library)
{
	pthread_mutex_lock(&files->lock);
	TK_AUTO(close) int fd = library->fd < 0 ? -1 : fcntl(library->fd, F_DUPFD_CLOEXEC, 0);
	pthread_mutex_unlock(&files->lock);
	if (*library->build_id || !library->had_file)
		return tk_binary_open(files->search, library->path, library->build_id, fd);

	// With no build id, only the file's size and time can tell that it is still the same.
	if (fd < 0)
		fd = open(library->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct tk_binary *binary =
		fd < 0 ? NULL : tk_binary_open(files->search, library->path, "", fd);
	struct stat now;
	if (binary && !fstat(fd, &now) && tk_same_file_state(&now, &library->state))
		return binary;
	tk_binary_destroy(binary);
	return NULL;
}

static void remove_library(library_list *list, const struct library *library)
{
	for (size_t row = list->count; row--;)
		if (list->items[row] == library)
			remove_row(list, row);
}

static void close_binary(struct tk_namer_files *files, struct library *library)
{
	remove_library(&files->open, library);
	tk_binary_destroy(TK_TAKE(library->binary));
}

void tk_namer_files_remove(struct tk_namer_files *files, uint32_t id)
{
	pthread_mutex_lock(&files->lock);
	struct library *library = TK_TAKE(files->all.items[id]);
	remove_library(&files->held, library);
	pthread_mutex_unlock(&files->lock);
	remove_library(&files->open, library);
	destroy_library(library);
}

struct tk_binary *tk_namer_files_open(struct tk_namer_files *files, uint32_t id)
{
	pthread_mutex_lock(&files->lock);
	struct library *library = files->all.items[id];
	library->last_use = ++files->uses;
	// A later process may have brought the same build again.
	bool worth_trying = !library->lost || (library->fd >= 0 && *library->build_id);
	pthread_mutex_unlock(&files->lock);

	if (library->binary && tk_binary_changed(library->binary))
		close_binary(files, library);
	if (library->binary || !worth_trying)
		return library->binary;

	library->binary = open_binary(files, library);
	if (!library->binary && !library->lost && library->had_file)
		tk_symbol_search_warn(
			files->search,
			"%s: some functions have no name: the file changed before it was read",
			library->path);
	library->lost = !library->binary;
	if (library->lost)
		return NULL;
	for (struct tk_binary *surplus;
	     files->open.count && (surplus = take_surplus_binary(files));)
		tk_binary_destroy(surplus);
	TK_PUSH(files->open, library);
	return library->binary;
}
