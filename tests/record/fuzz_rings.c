// Plays an agent whose shared memory is made of the input. The recorder must write a whole, valid
// recording all the same.
#include "fuzz_rings.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "process/clock.h"
#include "record/recorder.h"
#include "store/store.h"
#include "wire/message.h"
#include "wire/shared.h"

enum {
	CELLS = 32,
	SLOTS = 2,
};

static void require(struct tokay_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", error->message);
	abort();
}

// Mostly small numbers and times near the present, which get past the first checks.
static uint64_t take_word(struct tk_cursor *in)
{
	uint8_t choice = tk_cursor_u8(in);
	switch (choice % 8) {
	case 0:
		return tk_cursor_u64(in);
	case 1:
		return (uint64_t)(tk_read_clock_ns(CLOCK_MONOTONIC) + (choice - 128) * TK_MS);
	case 2:
		return tk_frame_key_base(choice / 8) + tk_cursor_u8(in);
	case 3:
		return (uint64_t)(choice / 8) << 48 | (uint64_t)tk_cursor_u8(in) << 32 | 1;
	case 4:
		return (uint64_t)tk_cursor_u8(in) << choice / 4;
	default:
		return choice / 8;
	}
}

static void write_record(struct tk_cursor *in, struct tk_ring *ring, uint8_t *data,
			 uint32_t capacity)
{
	uint16_t kind = tk_cursor_u8(in) % 128;
	uint32_t words = tk_cursor_u8(in) % 24;
	struct tk_record *record = tk_ring_reserve(ring, data, capacity, kind, 8 + 8 * words);
	if (!record)
		return;
	record->flags = tk_cursor_u16(in);
	for (uint32_t i = 0; i < words; i++)
		((uint64_t *)(record + 1))[i] = take_word(in);
	tk_ring_publish(ring, record);
}

static void scribble(struct tk_cursor *in, void *start, size_t size)
{
	size_t at = tk_cursor_u16(in) % (size / 4 - 1) * 4;
	uint64_t word = take_word(in);
	memcpy((char *)start + at, &word, sizeof word);
}

// Random words would almost never make a valid allocation.
static void write_allocation(struct tk_cursor *in, struct tk_slot *slot)
{
	uint16_t count = tk_cursor_u8(in) % 8;
	struct tk_allocation_record *record =
		tk_ring_reserve(&slot->events, slot->event_data, TK_EVENT_RING_BYTES,
				TK_RECORD_ALLOCATION, (uint32_t)sizeof *record + 8U * count);
	if (!record)
		return;
	record->record.flags = tk_cursor_u16(in) & 0x2703;
	record->time_ns = take_word(in);
	record->size = take_word(in);
	record->cell = tk_cursor_u8(in) % CELLS;
	record->interval = (uint32_t)take_word(in);
	record->thinning = (uint32_t)take_word(in);
	record->kept = tk_cursor_u8(in) % 3;
	record->count = count - (count && record->record.flags & TK_ALLOCATION_HAS_TYPE);
	for (uint32_t i = 0; i < count; i++)
		record->frame_keys[i] = take_word(in);
	tk_ring_publish(&slot->events, &record->record);
}

static void write_free(struct tk_cursor *in, struct tk_shared *shared)
{
	struct tk_heap_cell *cells =
		(void *)((char *)shared + tk_shared_bytes(SLOTS) + tk_level_offset(0));
	uint32_t number = tk_cursor_u8(in) % CELLS;
	cells[number].time_ns = take_word(in);
	cells[number].bytes_left = take_word(in);
	cells[number].shrinks = tk_cursor_u8(in) % 2 ? (uint32_t)take_word(in) : 0;
	cells[number].next = atomic_exchange(&shared->heap.freed, number);
}

static void fill(struct tk_shared *shared, struct tk_cursor *in)
{
	shared->heap.levels = 1;
	shared->slot_changes = 1;
	shared->slots_used[0] = (1 << SLOTS) - 1;
	for (int i = 0; i < SLOTS; i++) {
		struct tk_slot *slot = &shared->slots[i];
		struct tk_thread_record *start =
			tk_ring_reserve(&slot->samples, slot->sample_data, TK_SAMPLE_RING_BYTES,
					TK_RECORD_THREAD_START, tk_record_size(sizeof *start));
		// A real second thread would have its wait walked and named, which is slow.
		start->tid = i ? INT32_MAX - i : getpid();
		tk_ring_publish(&slot->samples, &start->record);
	}
	while (!in->failed) {
		uint8_t step = tk_cursor_u8(in);
		struct tk_slot *slot = &shared->slots[step % SLOTS];
		if (step < 96)
			write_record(in, &slot->samples, slot->sample_data, TK_SAMPLE_RING_BYTES);
		else if (step < 112)
			write_allocation(in, slot);
		else if (step < 120)
			write_free(in, shared);
		else if (step < 144)
			write_record(in, &slot->calls, slot->call_data, TK_CALL_RING_BYTES);
		else if (step < 224)
			write_record(in, &slot->events, slot->event_data, TK_EVENT_RING_BYTES);
		else if (step < 232)
			scribble(in, slot, TK_PAGE_BYTES);
		else if (step < 240)
			scribble(in, shared, offsetof(struct tk_shared, modules));
		else if (step < 248)
			scribble(in, shared->modules, 4 * sizeof *shared->modules);
		else
			scribble(in, shared->paths, 64);
	}
}

static void announce(const struct tk_settings *settings, struct tk_cursor *in)
{
	size_t size = tk_shared_bytes(SLOTS) + tk_level_offset(1);
	TK_AUTO(close) int fd = memfd_create("rings", MFD_ALLOW_SEALING);
	if (ftruncate(fd, (off_t)size) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		abort();
	struct tk_shared *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	fill(shared, in);
	munmap(shared, size);
	struct tk_message hello = {
		.kind = TK_MESSAGE_HELLO, .image = 1, .pid = getpid(), .command = "fuzz"};
	if (!tk_message_send(settings, &hello, (int[TK_FD_COUNT]){fd, -1, -1}))
		abort();
}

static void check_recording(int fd)
{
	struct stat status;
	fstat(fd, &status);
	void *file = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	require(tk_store_read(file, (size_t)status.st_size, &profile));
	munmap(file, (size_t)status.st_size);
	if (profile->incomplete || profile->processes.count != 1)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct tk_record_options options = {.command = "fuzz",
					    .rate_hz = 1000,
					    .sampler = TK_SAMPLER_TICK,
					    .records_memory = true};
	TK_AUTO(recorder) struct tk_recorder *recorder = NULL;
	require(tk_recorder_create(&options, &recorder));
	struct tk_cursor in = tk_cursor_over(data, size);
	announce(&tk_recorder_recording(recorder)->settings, &in);
	require(tk_recorder_finish(recorder, false));
	TK_AUTO(close) int fd = tk_recorder_reopen(recorder);
	check_recording(fd);
	return 0;
}
