// Names a profile's bare addresses on a thread of its own.
//
// A batch of addresses in one library goes to the worker, and comes back with answers that hold
// their own copies of every name, so that the binary may be closed at any time.
#include "stacks/symbolizer.h"

#include <pthread.h>
#include <signal.h>

#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"
#include "process/clock.h"
#include "stacks/symbolizer_files.h"
#include "symbols/frames.h"

enum {
	MAX_ATTEMPTS = 2, // A file that is being written may change again while it is read again.
	// Programs that are run again and again need not have their debug files read each time.
	RECENT_LIBRARIES = 64,
};

struct question {
	tk_frame_id frame;
	uint64_t address;
	bool is_offset; // In the file, and not an ELF address.
	struct tk_resolved answer;
};

struct batch {
	struct batch *next;
	uint32_t file;
	uint64_t generation;
	bool forgets; // It asks nothing, but frees the file's number.
	TK_ARRAY(struct question) questions;
	bool last_chance; // Otherwise it is put off while there is no descriptor to spare.
	bool put_off;
	bool answered;
	TK_ARRAY(char *) warnings;
	struct tk_arena arena;
};

struct queue {
	struct batch *first;
	struct batch *last;
};

struct tk_symbolizer {
	// The caller's.
	size_t frames_seen;
	uint64_t generation; // Answers for an earlier profile are dropped.
	struct tk_map rows;  // From a hash of a library's identity to its row.
	struct queue put_off;
	struct tk_map added; // From a library to its number in `files`.
	uint32_t file_count;
	tk_rows free_files;
	size_t outstanding; // Batches that have not come back.
	bool has_worker;
	pthread_t worker;

	// The worker's.
	struct tk_symbol_search *search;
	struct tk_symbolizer_files *files;

	// Shared.
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct queue asked;
	struct queue answered;
	bool stopping;
};

static void enqueue(struct queue *queue, struct batch *batch)
{
	batch->next = NULL;
	*(queue->first ? &queue->last->next : &queue->first) = batch;
	queue->last = batch;
}

static struct batch *dequeue(struct queue *queue)
{
	struct batch *batch = queue->first;
	if (batch)
		queue->first = batch->next;
	return batch;
}

static void destroy_batch(struct batch *batch)
{
	for (size_t i = 0; i < batch->warnings.count; i++)
		free(batch->warnings.items[i]);
	free(batch->warnings.items);
	free(batch->questions.items);
	tk_arena_release(&batch->arena);
	free(batch);
}

static const char *copy_text(struct tk_arena *arena, const char *text)
{
	return text ? tk_arena_strndup(arena, text, strlen(text)) : NULL;
}

static struct tk_resolved copy_answer(struct tk_arena *arena, struct tk_resolved answer)
{
	if (!answer.count)
		return answer;
	struct tk_call *calls = tk_arena_alloc(arena, answer.count * sizeof *calls);
	struct tk_source_function *functions =
		tk_arena_alloc(arena, answer.count * sizeof *functions);
	for (size_t i = 0; i < answer.count; i++) {
		const struct tk_call *call = &answer.calls[i];
		functions[i] = *call->function;
		functions[i].name = copy_text(arena, functions[i].name);
		functions[i].file = copy_text(arena, functions[i].file);
		calls[i] =
			(struct tk_call){&functions[i], copy_text(arena, call->file), call->line};
	}
	answer.calls = calls;
	return answer;
}

static void answer_batch(struct tk_symbolizer *symbolizer, struct batch *batch)
{
	if (batch->forgets)
		tk_symbolizer_files_remove(symbolizer->files, batch->file);
	batch->answered = !batch->questions.count;
	for (int attempt = 0; attempt < MAX_ATTEMPTS && !batch->answered; attempt++) {
		struct tk_binary *binary =
			tk_symbolizer_files_open(symbolizer->files, batch->file,
						 batch->last_chance ? NULL : &batch->put_off);
		if (!binary)
			break;
		for (size_t i = 0; i < batch->questions.count; i++) {
			struct question *question = &batch->questions.items[i];
			uint64_t address =
				question->is_offset
					? tk_binary_address_of_offset(binary, question->address)
					: question->address;
			question->answer =
				address == UINT64_MAX
					? (struct tk_resolved){.start = question->address}
					: copy_answer(&batch->arena,
						      tk_binary_resolve(binary, address));
		}
		batch->answered = !tk_binary_changed(binary);
	}
	for (char *warning; (warning = tk_symbol_search_take_warning(symbolizer->search));)
		TK_PUSH(batch->warnings, warning);
}

// Call it with the lock held.
static void answer_next(struct tk_symbolizer *symbolizer)
{
	struct batch *batch = dequeue(&symbolizer->asked);
	pthread_mutex_unlock(&symbolizer->lock);
	answer_batch(symbolizer, batch);
	pthread_mutex_lock(&symbolizer->lock);
	enqueue(&symbolizer->answered, batch);
	pthread_cond_broadcast(&symbolizer->changed);
}

static void *work(void *argument)
{
	struct tk_symbolizer *symbolizer = argument;
	pthread_mutex_lock(&symbolizer->lock);
	while (!symbolizer->stopping) {
		if (symbolizer->asked.first)
			answer_next(symbolizer);
		else
			pthread_cond_wait(&symbolizer->changed, &symbolizer->lock);
	}
	pthread_mutex_unlock(&symbolizer->lock);
	return NULL;
}

// The process's signals are for the recorder's thread. SIGBUS is for symbols/guard.h.
static void start_worker(struct tk_symbolizer *symbolizer)
{
	sigset_t blocked, usual;
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &usual);
	symbolizer->has_worker = !pthread_create(&symbolizer->worker, NULL, work, symbolizer);
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	if (symbolizer->has_worker)
		pthread_setname_np(symbolizer->worker, "tokay-symbols");
}

struct tk_symbolizer *tk_symbolizer_create(const char *const *symbol_dirs)
{
	struct tk_symbolizer *symbolizer = TK_NEW(struct tk_symbolizer, 1);
	symbolizer->search = tk_symbol_search_create(symbol_dirs);
	symbolizer->files = tk_symbolizer_files_create(symbolizer->search);
	pthread_mutex_init(&symbolizer->lock, NULL);
	pthread_cond_init(&symbolizer->changed, NULL);
	return symbolizer;
}

void tk_symbolizer_destroy(struct tk_symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	tk_symbol_search_cancel(symbolizer->search);
	pthread_mutex_lock(&symbolizer->lock);
	symbolizer->stopping = true;
	pthread_cond_broadcast(&symbolizer->changed);
	pthread_mutex_unlock(&symbolizer->lock);
	if (symbolizer->has_worker)
		pthread_join(symbolizer->worker, NULL);

	for (struct batch *batch; (batch = dequeue(&symbolizer->asked)) ||
				  (batch = dequeue(&symbolizer->answered)) ||
				  (batch = dequeue(&symbolizer->put_off));)
		destroy_batch(batch);
	tk_symbolizer_files_destroy(symbolizer->files);
	tk_symbol_search_destroy(symbolizer->search);
	tk_map_release(&symbolizer->rows);
	tk_map_release(&symbolizer->added);
	free(symbolizer->free_files.items);
	pthread_cond_destroy(&symbolizer->changed);
	pthread_mutex_destroy(&symbolizer->lock);
	free(symbolizer);
}

// Copies of one build under one name are one library, wherever they lie.
static uint64_t identity(const char *name, const char *build_id, const struct tk_binary_file *file)
{
	uint64_t content =
		*build_id || !file ? tk_hash_bytes(build_id, strlen(build_id)) : file->version;
	return tk_hash_add(tk_hash_bytes(name, strlen(name)), content);
}

static tk_library_id add_library(struct tk_symbolizer *symbolizer, struct tk_profile *profile,
				 const char *path, const char *build_id,
				 struct tk_binary_file *file, bool file_offsets)
{
	const char *name = tk_base_name(path);
	uint32_t *row =
		tk_map_slot(&symbolizer->rows, identity(name, build_id, file) + file_offsets);
	if (*row == TK_NONE) {
		struct tk_library library = {.name = tk_intern(profile, name),
					     .path = tk_intern(profile, path),
					     .build_id = tk_intern(profile, build_id),
					     .file_offsets = file_offsets};
		*row = tk_libraries_add(&profile->libraries, library).i;
	}
	// A file that cannot be told from another of its name must not be looked for by its path.
	if (!file && !*build_id)
		return (tk_library_id){*row};
	uint32_t *number = tk_map_slot(&symbolizer->added, *row);
	tk_rows *spare = &symbolizer->free_files;
	if (*number == TK_NONE)
		*number = spare->count ? spare->items[--spare->count] : symbolizer->file_count++;
	tk_symbolizer_files_add(symbolizer->files, *number, path, build_id, file);
	return (tk_library_id){*row};
}

tk_library_id tk_symbolizer_add_library(struct tk_symbolizer *symbolizer,
					struct tk_profile *profile, const char *path,
					const char *build_id, struct tk_binary_file *file)
{
	return add_library(symbolizer, profile, path, build_id, file, false);
}

tk_library_id tk_symbolizer_add_unread_library(struct tk_symbolizer *symbolizer,
					       struct tk_profile *profile, const char *path,
					       const char *build_id, struct tk_binary_file *file)
{
	return add_library(symbolizer, profile, path, build_id, file, true);
}

// Batches that the worker has not begun take further questions, so it opens each binary once
// however far behind it is. Call it with the lock held.
static struct batch *waiting_batch(struct tk_symbolizer *symbolizer, uint32_t file)
{
	struct batch *batch = symbolizer->asked.first;
	while (batch && batch->file != file)
		batch = batch->next;
	if (!batch) {
		batch = TK_NEW(struct batch, 1);
		batch->file = file;
		batch->generation = symbolizer->generation;
		enqueue(&symbolizer->asked, batch);
		symbolizer->outstanding++;
	}
	return batch;
}

static void ask(struct tk_symbolizer *symbolizer, const struct tk_profile *profile,
		bool last_chance)
{
	pthread_mutex_lock(&symbolizer->lock);
	for (struct batch *old; (old = dequeue(&symbolizer->put_off)); destroy_batch(old)) {
		struct batch *batch = waiting_batch(symbolizer, old->file);
		for (size_t i = 0; i < old->questions.count; i++)
			TK_PUSH(batch->questions, old->questions.items[i]);
	}
	for (; symbolizer->frames_seen < profile->frames.rows.count; symbolizer->frames_seen++) {
		tk_frame_id id = {(uint32_t)symbolizer->frames_seen};
		const struct tk_frame *frame = tk_frame(profile, id);
		uint32_t file = tk_map_get(&symbolizer->added, frame->library.i);
		if (frame->func.i != TK_NONE || file == TK_NONE)
			continue;
		struct batch *batch = waiting_batch(symbolizer, file);
		TK_PUSH(batch->questions,
			{.frame = id,
			 .address = frame->address,
			 .is_offset = tk_library(profile, frame->library)->file_offsets});
	}
	for (struct batch *batch = symbolizer->asked.first; batch; batch = batch->next)
		batch->last_chance |= last_chance;
	if (symbolizer->asked.first)
		pthread_cond_broadcast(&symbolizer->changed);
	pthread_mutex_unlock(&symbolizer->lock);
	if (symbolizer->outstanding && !symbolizer->has_worker)
		start_worker(symbolizer);
}

static struct batch *take_answered(struct tk_symbolizer *symbolizer, int64_t deadline_ns)
{
	pthread_mutex_lock(&symbolizer->lock);
	// Where no thread can be started, names are still better late than never.
	if (!symbolizer->has_worker && symbolizer->asked.first)
		answer_next(symbolizer);
	struct timespec deadline = {deadline_ns / TK_SECOND, deadline_ns % TK_SECOND};
	for (bool late = !deadline_ns; !late && !symbolizer->answered.first;)
		late = pthread_cond_clockwait(&symbolizer->changed, &symbolizer->lock,
					      CLOCK_MONOTONIC, &deadline);
	struct batch *batch = dequeue(&symbolizer->answered);
	pthread_mutex_unlock(&symbolizer->lock);
	return batch;
}

static void collect(struct tk_symbolizer *symbolizer, struct tk_profile *profile,
		    int64_t deadline_ns)
{
	ask(symbolizer, profile, deadline_ns);
	for (struct batch *batch;
	     symbolizer->outstanding && (batch = take_answered(symbolizer, deadline_ns));) {
		symbolizer->outstanding--;
		if (batch->forgets)
			TK_PUSH(symbolizer->free_files, batch->file);
		bool of_use = batch->answered && batch->generation == symbolizer->generation;
		for (size_t i = 0; of_use && i < batch->questions.count; i++)
			tk_name_frame(profile, batch->questions.items[i].frame,
				      &batch->questions.items[i].answer);
		for (size_t i = 0; i < batch->warnings.count; i++)
			tk_profile_warn(profile, "%s", batch->warnings.items[i]);
		if (!batch->put_off || batch->generation != symbolizer->generation) {
			destroy_batch(batch);
			continue;
		}
		enqueue(&symbolizer->put_off, batch);
		if (deadline_ns)
			ask(symbolizer, profile, true);
	}
}

void tk_symbolizer_collect(struct tk_symbolizer *symbolizer, struct tk_profile *profile, bool wait)
{
	collect(symbolizer, profile, wait ? INT64_MAX : 0);
}

bool tk_symbolizer_catch_up(struct tk_symbolizer *symbolizer, struct tk_profile *profile,
			    int64_t timeout_ns)
{
	collect(symbolizer, profile, tk_read_clock_ns(CLOCK_MONOTONIC) + timeout_ns);
	return !symbolizer->outstanding;
}

static void remap_rows(struct tk_symbolizer *symbolizer, struct tk_copier *copier)
{
	uint32_t count = (uint32_t)copier->from->libraries.rows.count;
	for (uint32_t row = count - TK_MIN(count, (uint32_t)RECENT_LIBRARIES); row < count; row++)
		tk_copy_library(copier, (tk_library_id){row});

	TK_AUTO(map) struct tk_map old = symbolizer->rows;
	symbolizer->rows = (struct tk_map){0};
	for (size_t i = 0; i < old.entries.count; i++) {
		struct tk_map_entry entry = old.entries.items[i];
		if (copier->libraries[entry.value])
			*tk_map_slot(&symbolizer->rows, entry.key) =
				copier->libraries[entry.value] - 1;
	}
}

void tk_symbolizer_remap(struct tk_symbolizer *symbolizer, struct tk_copier *copier)
{
	remap_rows(symbolizer, copier);
	// Frames that were named keep their names. If any others were copied, all are looked at
	// again.
	bool owes = symbolizer->outstanding || symbolizer->put_off.first;
	for (struct batch *batch; (batch = dequeue(&symbolizer->put_off));)
		destroy_batch(batch);
	for (size_t row = symbolizer->frames_seen; row < copier->from->frames.rows.count; row++)
		owes |= copier->frames[row] &&
			copier->from->frames.rows.items[row].func.i == TK_NONE;
	symbolizer->frames_seen = owes ? 0 : copier->to->frames.rows.count;
	symbolizer->generation++;

	TK_AUTO(map) struct tk_map old = symbolizer->added;
	symbolizer->added = (struct tk_map){0};
	pthread_mutex_lock(&symbolizer->lock);
	for (struct batch *batch = symbolizer->asked.first; batch; batch = batch->next) {
		batch->questions.count = 0;
		batch->generation = symbolizer->generation;
	}
	for (size_t i = 0; i < old.entries.count; i++) {
		struct tk_map_entry entry = old.entries.items[i];
		if (copier->libraries[entry.key])
			*tk_map_slot(&symbolizer->added, copier->libraries[entry.key] - 1) =
				entry.value;
		else
			waiting_batch(symbolizer, entry.value)->forgets = true;
	}
	pthread_mutex_unlock(&symbolizer->lock);
}
