// Keeps labels with their own work across longjmp and swapcontext.
//
// A jump up the stack closes the labels of the frames that it leaves. A coroutine that yields has
// its labels parked with its stack, and takes them to whichever thread resumes it.
#include "agent/stacks/coroutines.h"
#include "agent/stacks/parked_labels.h"
#include "agent/system/cpu.h"
#include "agent/system/hook.h"
#include "agent/threads/library.h"

static _Atomic bool any_parked;

static void park(struct tk_labels *labels, const struct tk_coroutine *coroutine)
{
	struct tk_agent_thread *thread = tk_this_thread;
	struct tk_parked_label *list = NULL, *node;
	for (uint32_t at = labels->count; thread && at--;) {
		uint64_t place = tk_label_place(&labels->items[at]);
		if (place < coroutine->low || place >= coroutine->high ||
		    !(node = tk_parked_label_create(&thread->labels.spare_nodes)))
			continue;
		*node = (struct tk_parked_label){list, labels->items[at]};
		list = node;
	}
	tk_labels_remove(labels, coroutine->low, coroutine->high);
	if (list && !any_parked)
		any_parked = true;
	tk_parked_labels_free(atomic_exchange(coroutine->parked, list));
}

static void resume(const struct tk_coroutine *coroutine)
{
	struct tk_parked_label *list = atomic_exchange(coroutine->parked, NULL);
	struct tk_labels *labels = list ? tk_link_own_labels(true) : NULL;
	for (const struct tk_parked_label *node = list; labels && node; node = node->next) {
		struct tk_label *label = tk_labels_reserve(labels, node->label.place);
		if (label) {
			*label = node->label;
			tk_labels_commit(labels, labels->count + 1);
		}
	}
	tk_parked_labels_free(list);
}

static void unwind(struct tk_labels *labels, uintptr_t sp, uintptr_t target_sp, bool in_coroutine)
{
	const struct tk_agent_thread *thread = tk_this_thread;
	const stack_t *other = thread ? &thread->program_signal_stack : &(stack_t){0};
	uintptr_t other_low = (uintptr_t)other->ss_sp;
	if (sp - other_low < other->ss_size && target_sp - other_low >= other->ss_size) {
		tk_labels_remove(labels, other_low, other_low + other->ss_size);
		sp = thread->stack_low;
	}
	if (in_coroutine || (thread && sp >= thread->stack_low && target_sp < thread->stack_high))
		tk_labels_remove(labels, sp, target_sp);
}

__attribute__((noinline)) static void before_jump(uintptr_t target_sp)
{
	struct tk_labels *labels = tk_link_own_labels(false);
	bool has_labels = labels && labels->count;
	if (!has_labels && !any_parked)
		return;
	uintptr_t sp = tk_stack_pointer();
	struct tk_coroutine from = {0}, to = {0};
	tk_coroutine_at(sp, &from);
	tk_coroutine_at(target_sp, &to);
	if (from.parked == to.parked) {
		if (has_labels)
			unwind(labels, sp, target_sp, to.parked);
		return;
	}
	if (from.parked && has_labels)
		park(labels, &from);
	if (to.parked)
		resume(&to);
}

static void before_longjmp(const struct __jmp_buf_tag *target)
{
	before_jump(tk_jump_buffer_sp(target));
}

#define JUMP_HOOK(name)                                                 \
	TK_HOOK(void, name, (struct __jmp_buf_tag * target, int value)) \
	{                                                               \
		before_longjmp(target);                                 \
		TK_REAL(name)(target, value);                           \
	}

JUMP_HOOK(longjmp)
JUMP_HOOK(_longjmp)
JUMP_HOOK(siglongjmp)
JUMP_HOOK(__longjmp_chk)

// This ends in a tail call, so the saved context is the caller's own, and can be resumed twice.
TK_HOOK(int, swapcontext, (ucontext_t * saved, const ucontext_t *target))
{
	before_jump(target ? tk_context_sp(target) : tk_stack_pointer());
	return TK_REAL(swapcontext)(saved, target);
}

TK_HOOK(int, setcontext, (const ucontext_t *target))
{
	before_jump(target ? tk_context_sp(target) : tk_stack_pointer());
	return TK_REAL(setcontext)(target);
}
