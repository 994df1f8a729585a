// Keeps the table of coroutines' stacks, without a lock.
//
// The table's key is a stack's top address divided by the largest power of two that is below its
// size. No two live stacks have the same key. Finding an address takes three lookups for each such
// power that is in use.
#include "agent/stacks/coroutines.h"

#include <sys/mman.h>

#include "agent/stacks/parked_labels.h"
#include "agent/system/confinement.h"
#include "agent/system/hook.h"

enum {
	ROWS = 1 << 20,
	PROBES = 4,
	SMALLEST_STACK_BYTES = 512,
	BEING_WRITTEN = 1,
};

struct row {
	_Atomic uint64_t serial; // Even, and 0 if the row is unused.
	_Atomic uintptr_t low;
	_Atomic uintptr_t high;
	struct tk_parked_label *_Atomic parked;
};

static struct row *_Atomic rows;
static _Atomic uint64_t levels_used;
static _Atomic uint64_t serials;

// Neighbouring stacks get neighbouring rows, so few pages are touched.
TK_INLINE struct row *row_at(int level, uintptr_t key, int probe)
{
	uintptr_t region = (key / ROWS * 64 + (uintptr_t)level) * 0x9e3779b1;
	return &rows[(key + region + (uintptr_t)probe * (ROWS / PROBES + 1)) % ROWS];
}

TK_SIGSAFE bool tk_coroutine_at(uintptr_t sp, struct tk_coroutine *out)
{
	uint64_t newest = 0;
	for (uint64_t levels = levels_used; levels; levels &= levels - 1) {
		int level = __builtin_ctzll(levels);
		for (int look = 0; look < 3 * PROBES; look++) {
			struct row *row = row_at(level, (sp >> level) + look % 3, look / 3);
			uint64_t serial = row->serial;
			struct tk_coroutine found = {row->low, row->high, &row->parked};
			if (sp >= found.low && sp < found.high && serial > newest &&
			    !(serial & BEING_WRITTEN) && serial == row->serial) {
				newest = serial;
				*out = found;
			}
		}
	}
	return newest;
}

static bool map_rows(void)
{
	long address =
		rows ? 0
		     : tk_syscall(SYS_mmap, 0, ROWS * sizeof *rows, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	struct row *none = NULL;
	if (address > 0 && !atomic_compare_exchange_strong(&rows, &none, (struct row *)address))
		tk_syscall(SYS_munmap, address, ROWS * sizeof *rows);
	return rows;
}

static void add(uintptr_t low, size_t size)
{
	int level = 63 - __builtin_clzll(size);
	uintptr_t high = low + size;
	struct row *chosen = NULL;
	for (int probe = 0; probe < PROBES; probe++) {
		struct row *row = row_at(level, high >> level, probe);
		bool replaced = row->low < high && row->high > low;
		if (!chosen || replaced || row->serial < chosen->serial)
			chosen = row;
		if (replaced || !row->serial)
			break;
	}
	if (atomic_exchange(&chosen->serial, BEING_WRITTEN) == BEING_WRITTEN)
		return;
	tk_parked_labels_free(atomic_exchange(&chosen->parked, NULL));
	chosen->low = low;
	chosen->high = high;
	chosen->serial = serials += 2;
	levels_used |= UINT64_C(1) << level;
}

__attribute__((noinline)) static void note_stack(const ucontext_t *context)
{
	if (context->uc_stack.ss_size >= SMALLEST_STACK_BYTES && map_rows())
		add((uintptr_t)context->uc_stack.ss_sp, context->uc_stack.ss_size);
}

// This ends in a tail call, which leaves further arguments where they are on the stack.
TK_HOOK(void, makecontext,
	(ucontext_t * context, void (*function)(void), int count, long a, long b, long c))
{
	note_stack(context);
	TK_REAL(makecontext)(context, function, count, a, b, c);
}
