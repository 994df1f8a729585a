// Checks and unpacks chunks, ahead of their reader where that pays.
#include "store/chunk_stream.h"

#ifndef __wasm__
#include <pthread.h>
#include <signal.h>
#endif

enum {
	SLOTS = 16,
	// A smaller file is read in less time than it takes to start a thread.
	LEAST_THREADED_BYTES = 1 << 20,
};

struct slot {
	struct tk_unpacked_chunk unpacked;
	struct tk_decompressor decompressor;
	bool ready;
};

struct tk_chunk_stream {
	struct tk_cursor *file;
	struct slot slots[SLOTS];
	bool threaded;
#ifndef __wasm__
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t found; // Chunks so far. Chunk N is in slot N % SLOTS.
	size_t taken; // The reader still uses the last of these.
	bool ended;   // No further chunk is to be found.
#endif
};

// False if no chunk of this segment follows.
static bool find_chunk(struct slot *slot, struct tk_cursor *file)
{
	struct tk_unpacked_chunk *out = &slot->unpacked;
	tk_error_destroy(out->error);
	*out = (struct tk_unpacked_chunk){.offset = tk_cursor_offset(file)};
	out->fault = tk_cursor_left(file)
			     ? tk_chunk_next(file, &out->chunk)
			     : "the file has no end, so it was cut or is still being written";
	return !out->fault && out->chunk.kind != TK_CHUNK_END;
}

static void unpack_chunk(struct slot *slot)
{
	struct tk_unpacked_chunk *out = &slot->unpacked;
	if (!out->fault &&
	    (out->chunk.kind == TK_CHUNK_TABLES || out->chunk.kind == TK_CHUNK_EVENTS))
		out->error = tk_chunk_unpack(&out->chunk, &slot->decompressor, &out->blocks);
}

#ifdef __wasm__

static bool start_thread(struct tk_chunk_stream *stream)
{
	return false;
}

static void stop_thread(struct tk_chunk_stream *stream)
{
}

static struct slot *take_slot(struct tk_chunk_stream *stream)
{
	return NULL;
}

#else

static bool has_work(const struct tk_chunk_stream *stream)
{
	return !stream->ended && stream->found - stream->taken < SLOTS - 1;
}

// Called with the lock held, which it gives up while it unpacks.
static void fill_next_slot(struct tk_chunk_stream *stream)
{
	struct slot *slot = &stream->slots[stream->found++ % SLOTS];
	slot->ready = false;
	stream->ended = !find_chunk(slot, stream->file);
	pthread_mutex_unlock(&stream->lock);
	unpack_chunk(slot);
	pthread_mutex_lock(&stream->lock);
	slot->ready = true;
}

static void *fill_ahead(void *argument)
{
	struct tk_chunk_stream *stream = argument;
	pthread_mutex_lock(&stream->lock);
	while (!stream->ended) {
		if (has_work(stream)) {
			fill_next_slot(stream);
			pthread_cond_signal(&stream->changed);
		} else {
			pthread_cond_wait(&stream->changed, &stream->lock);
		}
	}
	pthread_mutex_unlock(&stream->lock);
	return NULL;
}

// The thread takes no signals, which are the caller's to handle.
static bool start_thread(struct tk_chunk_stream *stream)
{
	stream->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	stream->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	sigset_t all, usual;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual);
	bool started = !pthread_create(&stream->thread, NULL, fill_ahead, stream);
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	return started;
}

static void stop_thread(struct tk_chunk_stream *stream)
{
	pthread_mutex_lock(&stream->lock);
	stream->ended = true;
	pthread_cond_signal(&stream->changed);
	pthread_mutex_unlock(&stream->lock);
	pthread_join(stream->thread, NULL);
}

static struct slot *take_slot(struct tk_chunk_stream *stream)
{
	pthread_mutex_lock(&stream->lock);
	struct slot *slot = &stream->slots[stream->taken % SLOTS];
	while (stream->taken == stream->found || !slot->ready) {
		if (has_work(stream))
			fill_next_slot(stream);
		else
			pthread_cond_wait(&stream->changed, &stream->lock);
	}
	stream->taken++;
	// Waking the thread for every slot would cost two context switches a chunk.
	if (stream->found - stream->taken < SLOTS / 2)
		pthread_cond_signal(&stream->changed);
	pthread_mutex_unlock(&stream->lock);
	return slot;
}

#endif

struct tk_chunk_stream *tk_chunk_stream_create(struct tk_cursor *file)
{
	struct tk_chunk_stream *stream = TK_NEW(struct tk_chunk_stream, 1);
	stream->file = file;
	stream->threaded = tk_cursor_left(file) >= LEAST_THREADED_BYTES && start_thread(stream);
	return stream;
}

void tk_chunk_stream_destroy(struct tk_chunk_stream *stream)
{
	if (!stream)
		return;
	if (stream->threaded)
		stop_thread(stream);
	for (size_t i = 0; i < SLOTS; i++) {
		tk_error_destroy(stream->slots[i].unpacked.error);
		tk_decompressor_release(&stream->slots[i].decompressor);
	}
	free(stream);
}

struct tk_unpacked_chunk *tk_chunk_stream_next(struct tk_chunk_stream *stream)
{
	if (stream->threaded)
		return &take_slot(stream)->unpacked;
	find_chunk(stream->slots, stream->file);
	unpack_chunk(stream->slots);
	return &stream->slots->unpacked;
}
