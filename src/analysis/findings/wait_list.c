// Sums each thread's blocked time by stack, and tells from the names what each stack waits for.
#include "analysis/findings/survey.h"
#include "analysis/pieces.h"
#include "base/glob.h"

enum {
	// No call that tells the kind of a wait lies further from the innermost frame.
	NEAR_FRAMES = 32,
};

// Globs on the names of platform functions. The first that fits any frame of the wait decides.
static const struct {
	const char *glob;
	enum tk_blocking_kind kind;
} rules[] = {
	{"*pthread_*join*", TK_BLOCKED_ON_EXIT},
	{"*thread::join*", TK_BLOCKED_ON_EXIT},
	{"*Thread.join*", TK_BLOCKED_ON_EXIT},
	{"*JoinHandle*::join*", TK_BLOCKED_ON_EXIT},
	{"*DestroyJavaVM*", TK_BLOCKED_ON_EXIT},
	{"*waitpid*", TK_BLOCKED_ON_EXIT},
	{"*waitid*", TK_BLOCKED_ON_EXIT},
	{"*wait3", TK_BLOCKED_ON_EXIT},
	{"*wait4", TK_BLOCKED_ON_EXIT},
	{"*vfork", TK_BLOCKED_ON_EXIT},
	{"*posix_spawn*", TK_BLOCKED_ON_EXIT},
	{"*sigsuspend", TK_BLOCKED_ON_EXIT},
	{"*sigtimedwait*", TK_BLOCKED_ON_EXIT},
	{"*sigwait*", TK_BLOCKED_ON_EXIT},
	{"pause", TK_BLOCKED_ON_EXIT},
	{"*_pause", TK_BLOCKED_ON_EXIT},
	// Runtimes build these on a condition variable.
	{"*Thread.sleep*", TK_BLOCKED_ON_SLEEP},
	{"*Lock.lock*", TK_BLOCKED_ON_LOCK},
	{"ObjectMonitor::enter*", TK_BLOCKED_ON_LOCK},
	{"take_gil", TK_BLOCKED_ON_LOCK},
	{"*pthread_cond_*wait*", TK_BLOCKED_ON_THREAD},
	{"*pthread_mutex_*lock*", TK_BLOCKED_ON_LOCK},
	{"*pthread_rwlock_*lock*", TK_BLOCKED_ON_LOCK},
	{"*lll_lock_wait*", TK_BLOCKED_ON_LOCK},
	{"*Mutex*ock*", TK_BLOCKED_ON_LOCK},
	{"*RwLock::*", TK_BLOCKED_ON_LOCK},
	{"flock", TK_BLOCKED_ON_LOCK},
	{"lockf*", TK_BLOCKED_ON_LOCK},
	{"*nanosleep*", TK_BLOCKED_ON_SLEEP},
	{"*sem_*wait*", TK_BLOCKED_ON_THREAD},
	{"*barrier_wait*", TK_BLOCKED_ON_THREAD},
	{"*futex*", TK_BLOCKED_ON_THREAD},
};

struct classifier {
	const struct tk_survey *survey;
	uint8_t *rule_of_function; // Plus one, or 0 until it is known.
};

// TK_COUNT(rules) if none fits.
static uint32_t rule_of(struct classifier *classifier, uint32_t function)
{
	uint8_t *known = &classifier->rule_of_function[function];
	if (!*known) {
		const char *name = tk_function(classifier->survey->profile, function).name;
		while (*known < TK_COUNT(rules) && !tk_glob_matches(rules[*known].glob, name))
			++*known;
		++*known;
	}
	return *known - 1U;
}

static void classify(struct classifier *classifier, struct tk_blocked_stack *wait)
{
	const struct tk_survey *survey = classifier->survey;
	const struct tk_rows *rows = survey->rows;
	uint32_t own = survey->own_rows[wait->stack], rule = TK_COUNT(rules), row = wait->stack;
	wait->function = tk_own_function(survey, wait->stack);
	wait->call = TK_NONE;
	for (int depth = 0; row != own && row != TK_NONE && depth < NEAR_FRAMES; depth++) {
		rule = TK_MIN(rule, rule_of(classifier, rows->function[row]));
		if (!(survey->profile->funcs.rows.items[rows->function[row]].flags & TK_FUNC_LABEL))
			wait->call = rows->function[row];
		row = rows->parent[row];
	}
	if (own == TK_NONE) {
		bool is_known =
			!(survey->profile->funcs.rows.items[rows->function[wait->stack]].flags &
			  (TK_FUNC_SYNTHETIC | TK_FUNC_LABEL));
		wait->call = is_known ? rows->function[wait->stack] : TK_NONE;
	}
	wait->kind = rule < TK_COUNT(rules) ? rules[rule].kind : TK_BLOCKED_ON_IO;
}

struct collector {
	struct tk_survey *survey;
	uint32_t thread;
	uint32_t first_wait;     // Of this thread.
	uint32_t *wait_of_stack; // Plus one. It is of this thread if it is above `first_wait`.
};

TK_INLINE void add_piece(void *context, const struct tk_piece *piece)
{
	struct collector *collector = context;
	struct tk_survey *survey = collector->survey;
	if (piece->sample.stack.i == TK_NONE)
		return;
	uint32_t *wait = &collector->wait_of_stack[piece->sample.stack.i];
	if (*wait <= collector->first_wait) {
		TK_PUSH(survey->waits, {collector->thread, piece->sample.stack.i});
		*wait = (uint32_t)survey->waits.count;
	}
	survey->waits.items[*wait - 1].blocked_ns += piece->weight * survey->ns_per_unit;
}

void tk_list_waits(struct tk_survey *survey)
{
	if (!survey->ns[TK_BLOCKED])
		return;
	TK_AUTO(free) uint32_t *wait_of_stack = TK_NEW(uint32_t, survey->rows->count);
	// Unless they are selected, the pass that summed the running samples has listed the waits.
	const struct tk_by_products *found = tk_result_by_products(survey->findings->running);
	const struct tk_left_out *next = found->left_out.items;
	size_t left = found->left_out.count;
	for (uint32_t thread = 0; thread < survey->profile->threads.count; thread++) {
		struct tk_pieces pieces = tk_selection_pieces(survey->selection, thread);
		pieces.states = 1U << TK_BLOCKED;
		struct collector collector = {survey, thread, (uint32_t)survey->waits.count,
					      wait_of_stack};
		if (survey->selection->states >> TK_BLOCKED & 1)
			tk_pieces_visit(pieces, add_piece, &collector);
		for (; left && next->thread == thread; left--, next++)
			if (next->state == TK_BLOCKED)
				add_piece(&collector,
					  &(struct tk_piece){.sample.stack = next->stack,
							     .weight = next->weight});
	}

	// Each stack is classified once, in the last wait that has it.
	struct classifier classifier = {survey, TK_NEW(uint8_t, survey->profile->funcs.rows.count)};
	for (size_t i = survey->waits.count; i--;) {
		struct tk_blocked_stack *wait = &survey->waits.items[i];
		const struct tk_blocked_stack *last =
			&survey->waits.items[wait_of_stack[wait->stack] - 1];
		if (wait == last)
			classify(&classifier, wait);
		wait->kind = last->kind;
		wait->function = last->function;
		wait->call = last->call;
	}
	free(classifier.rule_of_function);
}
