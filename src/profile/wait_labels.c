// Names each object from what the recorder knew of it, and from its first waiter's stack.
#include "profile/wait_labels.h"

#include <inttypes.h>

#include "base/glob.h"
#include "profile/process_labels.h"

// Globs that fit both mangled and plain names. The outermost match counts, since libraries build
// one kind of lock from another.
static const struct {
	const char *function;
	enum tk_wait_kind kind;
} futex_users[] = {
	{"*pthread_mutex_*lock*", TK_WAIT_MUTEX},
	{"*pthread_rwlock_*lock*", TK_WAIT_RWLOCK},
	{"*pthread_cond_*wait*", TK_WAIT_CONDVAR},
	{"sem_*wait*", TK_WAIT_SEMAPHORE},
	{"*_sem_wait*", TK_WAIT_SEMAPHORE},
	{"*lll_lock_wait*", TK_WAIT_MUTEX},
	{"*std*Mutex*lock_contended*", TK_WAIT_MUTEX},
	{"*std*RwLock*_contended*", TK_WAIT_RWLOCK},
	{"*std*Condvar*wait*", TK_WAIT_CONDVAR},
	{"*parking_lot*RawMutex*lock_slow*", TK_WAIT_MUTEX},
	{"*parking_lot*RawRwLock*", TK_WAIT_RWLOCK},
	{"*parking_lot*Condvar*wait*", TK_WAIT_CONDVAR},
};

enum {
	// No function in that table lies further from the system call.
	NEAR_FRAMES = 12,
};

static const struct tk_func *func_of(const struct tk_profile *profile, tk_stack_id stack)
{
	return tk_func(profile, tk_stack_frame(profile, stack)->func);
}

static enum tk_wait_kind kind_of_futex(const struct tk_profile *profile, tk_stack_id stack)
{
	enum tk_wait_kind kind = TK_WAIT_FUTEX;
	for (unsigned depth = 0; stack.i != TK_NONE && depth < NEAR_FRAMES;
	     depth++, stack = profile->stacks.parent[stack.i]) {
		const char *name = tk_string(profile, func_of(profile, stack)->name);
		for (size_t i = 0; i < TK_COUNT(futex_users); i++)
			if (tk_glob_matches(futex_users[i].function, name))
				kind = futex_users[i].kind;
	}
	return kind;
}

// The innermost function that is not platform code, or else the innermost one.
static const char *user_of(const struct tk_profile *profile, tk_stack_id wait)
{
	for (tk_stack_id stack = wait; stack.i != TK_NONE; stack = profile->stacks.parent[stack.i])
		if (!profile->categories.items[profile->stacks.category[stack.i]].platform &&
		    !(func_of(profile, stack)->flags & (TK_FUNC_SYNTHETIC | TK_FUNC_LABEL)))
			return tk_string(profile, func_of(profile, stack)->name);
	return tk_string(profile, func_of(profile, wait)->name);
}

struct first_use {
	tk_stack_id stack; // None until one is found.
	int64_t time_ns;
};

// A sample is matched to the wait that covers its midpoint, since its ends may lie in the
// neighbouring waits.
static void find_first_uses(const struct tk_profile *profile, const struct tk_thread *thread,
			    struct first_use *uses)
{
	if (!thread->waits.count)
		return;
	const struct tk_samples *samples = &thread->samples;
	const struct tk_wait *wait = thread->waits.items, *end = wait + thread->waits.count;
	for (size_t row = 0; wait < end && samples->state && row < samples->count; row++) {
		struct tk_sample sample = tk_sample_at(samples, row);
		if (sample.state < TK_BLOCKED || sample.stack.i == TK_NONE ||
		    func_of(profile, sample.stack)->flags & TK_FUNC_SYNTHETIC)
			continue;
		int64_t middle_ns = sample.start_ns + sample.duration_ns / 2;
		while (wait < end && wait->samples_end_ns <= middle_ns)
			wait++;
		if (wait == end || wait->samples_start_ns > middle_ns)
			continue;
		struct first_use *use = &uses[wait->object];
		if (use->stack.i == TK_NONE || wait->start_ns < use->time_ns)
			*use = (struct first_use){sample.stack, wait->start_ns};
	}
}

static void put_process_of(struct tk_buffer *out, const struct tk_profile *profile, uint32_t thread)
{
	uint32_t process = profile->threads.items[thread].process;
	tk_buffer_printf(out, "%s (pid %" PRId64 ")", tk_process_label(profile, process),
			 profile->processes.items[process].pid);
}

// For an object that has no name.
static void put_description(struct tk_buffer *out, const struct tk_profile *profile,
			    const struct tk_wait_object *object, tk_stack_id first_use)
{
	const char *user = first_use.i == TK_NONE ? NULL : user_of(profile, first_use);
	switch (object->kind) {
	case TK_WAIT_CHILD:
		if (!object->address)
			tk_buffer_text(out, "any child");
		else if (object->peer != TK_NONE)
			put_process_of(out, profile, object->peer);
		else
			tk_buffer_printf(out, "pid %" PRIu64, object->address);
		return;
	case TK_WAIT_THREAD:
		if (object->peer == TK_NONE)
			break;
		const struct tk_thread *joined = &profile->threads.items[object->peer];
		tk_buffer_printf(out, "%s (tid %" PRId64 ")", tk_string(profile, joined->name),
				 joined->tid);
		return;
	case TK_WAIT_PIPE:
	case TK_WAIT_SOCKET:
		tk_buffer_printf(out, "%s:[%" PRIu64 "]", tk_wait_kind_names[object->kind],
				 object->address);
		return;
	case TK_WAIT_TIMER:
		tk_buffer_text(out, "timer");
		return;
	case TK_WAIT_POLL:
		tk_buffer_printf(out, "several descriptors%s%s", user ? " in " : "",
				 user ? user : "");
		return;
	default:
		break;
	}
	if (object->address)
		tk_buffer_printf(out, "0x%" PRIx64, object->address);
	else
		tk_buffer_text(out, tk_wait_kind_names[object->kind]);
	if (user)
		tk_buffer_printf(out, " (first used by %s)", user);
}

void tk_profile_label_waits(struct tk_profile *profile)
{
	TK_AUTO(free)
	struct first_use *uses = TK_NEW(struct first_use, profile->wait_objects.count);
	for (size_t i = 0; i < profile->wait_objects.count; i++)
		uses[i].stack = TK_NO_STACK;
	for (size_t i = 0; i < profile->threads.count; i++)
		find_first_uses(profile, &profile->threads.items[i], uses);

	TK_AUTO(buffer) struct tk_buffer label = {0};
	for (size_t i = 0; i < profile->wait_objects.count; i++) {
		struct tk_wait_object *object = &profile->wait_objects.items[i];
		if (object->kind == TK_WAIT_FUTEX)
			object->kind = (uint8_t)kind_of_futex(profile, uses[i].stack);
		label.size = 0;
		if (object->name.i)
			tk_buffer_text(&label, tk_string(profile, object->name));
		else
			put_description(&label, profile, object, uses[i].stack);
		if ((object->kind == TK_WAIT_PIPE || object->kind == TK_WAIT_SOCKET) &&
		    object->peer != TK_NONE) {
			tk_buffer_text(&label, " with ");
			put_process_of(&label, profile, object->peer);
		}
		object->label = tk_intern(profile, tk_buffer_string(&label));
	}
}

void tk_put_wait_object(struct tk_buffer *out, const struct tk_profile *profile, uint32_t object)
{
	const struct tk_wait_object *row = &profile->wait_objects.items[object];
	bool says_kind =
		row->kind == TK_WAIT_OTHER || row->kind == TK_WAIT_POLL ||
		row->kind == TK_WAIT_TIMER || (row->kind == TK_WAIT_CHILD && !row->address) ||
		(!row->name.i && (row->kind == TK_WAIT_PIPE || row->kind == TK_WAIT_SOCKET));
	if (!says_kind)
		tk_buffer_printf(out, "%s ", tk_wait_kind_names[row->kind]);
	tk_buffer_text(out, tk_wait_label(profile, object));
}
