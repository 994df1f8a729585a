// Names a profile's bare addresses on a thread of its own.
//
// A batch of addresses in one library goes to the worker, and comes back with answers that hold
// their own copies of every name, so that the binary may be closed at any time.
#include "record/names/namer.h"

#include <pthread.h>
#include <signal.h>

#include "base/map.h"
#include "process/clock.h"
#include "record/names/namer_files.h"
#include "symbols/frames.h"

// A file that is being written may change again while it is read again.
enum {
	MAX_ATTEMPTS = 2
};

struct question {
	tk_frame_id frame;
	uint64_t address;
	struct tk_resolved answer;
};

struct batch {
	struct batch *next;
	uint32_t file;
	uint64_t generation;
	bool forgets; // It asks nothing, but frees the file's number.
	TK_ARRAY(struct question) questions;
	bool answered;
	TK_ARRAY(char *) warnings;
	struct tk_arena arena;
};

struct queue {
	struct batch *first;
	struct batch *last;
};

struct tk_namer {
	// The caller's.
	size_t frames_seen;
	uint64_t generation; // Answers for an earlier profile are dropped.
	struct tk_map added; // From a library to its number in `files`.
	uint32_t file_count;
	tk_rows free_files;
	size_t outstanding; // Batches that have not come back.
	bool has_worker;
	pthread_t worker;

	// The worker's.
	struct tk_symbol_search *search;
	struct tk_namer_files *files;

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

static void answer_batch(struct tk_namer *namer, struct batch *batch)
{
	if (batch->forgets)
		tk_namer_files_remove(namer->files, batch->file);
	batch->answered = !batch->questions.count;
	for (int attempt = 0; attempt < MAX_ATTEMPTS && !batch->answered; attempt++) {
		struct tk_binary *binary = tk_namer_files_open(namer->files, batch->file);
		if (!binary)
			break;
		for (size_t i = 0; i < batch->questions.count; i++) {
			struct question *question = &batch->questions.items[i];
			question->answer = copy_answer(
				&batch->arena, tk_binary_resolve(binary, question->address));
		}
		batch->answered = !tk_binary_changed(binary);
	}
	for (char *warning; (warning = tk_symbol_search_take_warning(namer->search));)
		TK_PUSH(batch->warnings, warning);
}

// Call it with the lock held.
static void answer_next(struct tk_namer *namer)
{
	struct batch *batch = dequeue(&namer->asked);
	pthread_mutex_unlock(&namer->lock);
	answer_batch(namer, batch);
	pthread_mutex_lock(&namer->lock);
	enqueue(&namer->answered, batch);
	pthread_cond_broadcast(&namer->changed);
}

static void *work(void *argument)
{
	struct tk_namer *namer = argument;
	pthread_mutex_lock(&namer->lock);
	while (!namer->stopping) {
		if (namer->asked.first)
			answer_next(namer);
		else
			pthread_cond_wait(&namer->changed, &namer->lock);
	}
	pthread_mutex_unlock(&namer->lock);
	return NULL;
}

// The process's signals are for the recorder's thread. SIGBUS is for symbols/guard.h.
static void start_worker(struct tk_namer *namer)
{
	sigset_t blocked, usual;
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &usual);
	namer->has_worker = !pthread_create(&namer->worker, NULL, work, namer);
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	if (namer->has_worker)
		pthread_setname_np(namer->worker, "tokay-namer");
}

struct tk_namer *tk_namer_create(const char *const *symbol_dirs)
{
	struct tk_namer *namer = TK_NEW(struct tk_namer, 1);
	namer->search = tk_symbol_search_create(symbol_dirs);
	namer->files = tk_namer_files_create(namer->search);
	pthread_mutex_init(&namer->lock, NULL);
	pthread_cond_init(&namer->changed, NULL);
	return namer;
}

void tk_namer_destroy(struct tk_namer *namer)
{
	if (!namer)
		return;
	tk_symbol_search_cancel(namer->search);
	pthread_mutex_lock(&namer->lock);
	namer->stopping = true;
	pthread_cond_broadcast(&namer->changed);
	pthread_mutex_unlock(&namer->lock);
	if (namer->has_worker)
		pthread_join(namer->worker, NULL);

	for (struct batch *batch;
	     (batch = dequeue(&namer->asked)) || (batch = dequeue(&namer->answered));)
		destroy_batch(batch);
	tk_namer_files_destroy(namer->files);
	tk_symbol_search_destroy(namer->search);
	tk_map_release(&namer->added);
	free(namer->free_files.items);
	pthread_cond_destroy(&namer->changed);
	pthread_mutex_destroy(&namer->lock);
	free(namer);
}

void tk_namer_add_library(struct tk_namer *namer, const struct tk_profile *profile,
			  tk_library_id library, int fd)
{
	const struct tk_library *row = tk_library(profile, library);
	uint32_t *file = tk_map_slot(&namer->added, library.i);
	if (*file == TK_NONE)
		*file = namer->free_files.count ? namer->free_files.items[--namer->free_files.count]
						: namer->file_count++;
	tk_namer_files_add(namer->files, *file, tk_string(profile, row->path),
			   tk_string(profile, row->build_id), fd);
}

// Batches that the worker has not begun take further questions, so it opens each binary once
// however far behind it is. Call it with the lock held.
static struct batch *waiting_batch(struct tk_namer *namer, uint32_t file)
{
	struct batch *batch = namer->asked.first;
	while (batch && batch->file != file)
		batch = batch->next;
	if (!batch) {
		batch = TK_NEW(struct batch, 1);
		batch->file = file;
		batch->generation = namer->generation;
		enqueue(&namer->asked, batch);
		namer->outstanding++;
	}
	return batch;
}

static void ask(struct tk_namer *namer, const struct tk_profile *profile)
{
	pthread_mutex_lock(&namer->lock);
	for (; namer->frames_seen < profile->frames.rows.count; namer->frames_seen++) {
		tk_frame_id id = {(uint32_t)namer->frames_seen};
		const struct tk_frame *frame = tk_frame(profile, id);
		uint32_t file = tk_map_get(&namer->added, frame->library.i);
		if (frame->func.i != TK_NONE || file == TK_NONE)
			continue;
		struct batch *batch = waiting_batch(namer, file);
		TK_PUSH(batch->questions, {.frame = id, .address = frame->address});
	}
	if (namer->asked.first)
		pthread_cond_broadcast(&namer->changed);
	pthread_mutex_unlock(&namer->lock);
	if (namer->outstanding && !namer->has_worker)
		start_worker(namer);
}

static struct batch *take_answered(struct tk_namer *namer, int64_t deadline_ns)
{
	pthread_mutex_lock(&namer->lock);
	// Where no thread can be started, names are still better late than never.
	if (!namer->has_worker && namer->asked.first)
		answer_next(namer);
	struct timespec deadline = {deadline_ns / TK_SECOND, deadline_ns % TK_SECOND};
	for (bool late = !deadline_ns; !late && !namer->answered.first;)
		late = pthread_cond_clockwait(&namer->changed, &namer->lock, CLOCK_MONOTONIC,
					      &deadline);
	struct batch *batch = dequeue(&namer->answered);
	pthread_mutex_unlock(&namer->lock);
	return batch;
}

static void collect(struct tk_namer *namer, struct tk_profile *profile, int64_t deadline_ns)
{
	ask(namer, profile);
	for (struct batch *batch;
	     namer->outstanding && (batch = take_answered(namer, deadline_ns));) {
		namer->outstanding--;
		if (batch->forgets)
			TK_PUSH(namer->free_files, batch->file);
		bool of_use = batch->answered && batch->generation == namer->generation;
		for (size_t i = 0; of_use && i < batch->questions.count; i++)
			tk_name_frame(profile, batch->questions.items[i].frame,
				      &batch->questions.items[i].answer);
		for (size_t i = 0; i < batch->warnings.count; i++)
			tk_profile_warn(profile, "%s", batch->warnings.items[i]);
		destroy_batch(batch);
	}
}

void tk_namer_collect(struct tk_namer *namer, struct tk_profile *profile, bool wait)
{
	collect(namer, profile, wait ? INT64_MAX : 0);
}

bool tk_namer_catch_up(struct tk_namer *namer, struct tk_profile *profile, int64_t timeout_ns)
{
	collect(namer, profile, tk_read_clock_ns(CLOCK_MONOTONIC) + timeout_ns);
	return !namer->outstanding;
}

void tk_namer_carry(struct tk_namer *namer, const struct tk_copier *carry)
{
	// The names that it has given have been carried. If it owes any, it starts again.
	bool owes = namer->outstanding;
	for (size_t row = namer->frames_seen; row < carry->from->frames.rows.count; row++)
		owes |= carry->frames[row] && carry->from->frames.rows.items[row].func.i == TK_NONE;
	namer->frames_seen = owes ? 0 : carry->to->frames.rows.count;
	namer->generation++;

	TK_AUTO(map) struct tk_map old = namer->added;
	namer->added = (struct tk_map){0};
	pthread_mutex_lock(&namer->lock);
	for (struct batch *batch = namer->asked.first; batch; batch = batch->next) {
		batch->questions.count = 0;
		batch->generation = namer->generation;
	}
	for (size_t i = 0; i < old.entries.count; i++) {
		struct tk_map_entry entry = old.entries.items[i];
		if (carry->libraries[entry.key])
			*tk_map_slot(&namer->added, carry->libraries[entry.key] - 1) = entry.value;
		else
			waiting_batch(namer, entry.value)->forgets = true;
	}
	pthread_mutex_unlock(&namer->lock);
}
