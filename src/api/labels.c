// Opens and closes the calling thread's labels. They are kept even while nothing records, so that
// a recording that starts later has them.
#include <string.h>

#include "api/thread.h"

#define CALL_SITE() ((uintptr_t)__builtin_return_address(0))

enum {
	BUCKETS = 1024,
	TEXTS_IN_BLOCK = 64,
};

// A site's text is copied, since its library may be unloaded. Equal texts share one copy, so
// loading that library again and again takes no more memory.
struct fixed_text {
	struct tk_label_text text;
	struct fixed_text *next;
};

struct block {
	_Atomic uint32_t used;
	struct fixed_text texts[TEXTS_IN_BLOCK];
};

static struct fixed_text *_Atomic buckets[BUCKETS];
static struct block *_Atomic current_block;

static struct fixed_text *new_text(void)
{
	struct block *block = current_block;
	uint32_t index = block ? block->used++ : TEXTS_IN_BLOCK;
	if (index < TEXTS_IN_BLOCK)
		return &block->texts[index];
	if (!(block = tk_map_pages(sizeof *block)))
		return NULL;
	block->used = 1;
	current_block = block;
	return block->texts;
}

static const struct tk_label_text *fix(const struct tokay_site *site)
{
	struct tk_label_text text = {0};
	tk_label_text_set(&text, site->name, site->category, NULL);
	text.hash = tk_label_text_hash(&text);
	struct fixed_text *_Atomic *bucket = &buckets[text.hash % BUCKETS];
	struct fixed_text *fixed = *bucket;
	while (fixed && memcmp(&fixed->text, &text, sizeof text) != 0)
		fixed = fixed->next;
	if (!fixed && (fixed = new_text())) {
		*fixed = (struct fixed_text){text, *bucket};
		while (!atomic_compare_exchange_weak(bucket, &fixed->next, fixed))
			continue;
	}
	return fixed ? &fixed->text : NULL;
}

__attribute__((noinline, cold)) static void
enter_site_slowly(uint64_t place, struct tokay_site *site, uintptr_t call)
{
	struct tk_program_thread *thread = site ? tk_own_thread() : NULL;
	if (!thread)
		return;
	const struct tk_label_text *fixed = __atomic_load_n(&site->cache, __ATOMIC_ACQUIRE);
	if (!fixed) {
		fixed = fix(site);
		__atomic_store_n(&site->cache, fixed, __ATOMIC_RELEASE);
	}
	struct tk_label *label = fixed ? tk_labels_reserve(&thread->labels, place) : NULL;
	if (!label)
		return;
	label->fixed = fixed;
	label->site = call;
	tk_labels_commit(&thread->labels, (uint32_t)(label - thread->labels.items) + 1);
}

TK_INLINE void enter_site(uint64_t place, struct tokay_site *site, uintptr_t call)
{
	struct tk_program_thread *thread = tk_own;
	if (TK_LIKELY(thread && site)) {
		const struct tk_label_text *fixed = __atomic_load_n(&site->cache, __ATOMIC_ACQUIRE);
		struct tk_labels *labels = &thread->labels;
		uint32_t count = atomic_load_explicit(&labels->count, memory_order_relaxed);
		if (TK_LIKELY(fixed && count < TK_MAX_LABELS)) {
			labels->items[count].place = place;
			labels->items[count].fixed = fixed;
			labels->items[count].site = call;
			tk_labels_commit(labels, count + 1);
			return;
		}
	}
	enter_site_slowly(place, site, call);
}

void tokay_scope_enter_site(void *scope, struct tokay_site *site)
{
	enter_site((uintptr_t)scope, site, CALL_SITE());
}

void tokay_label_push_site(struct tokay_site *site)
{
	uint64_t place = TK_CALLER_SP() | TK_LABEL_LOOSE;
	if (TK_UNLIKELY(tk_own && tk_own->labels.skipped))
		enter_site_slowly(place, site, CALL_SITE());
	else
		enter_site(place, site, CALL_SITE());
}

void tokay_scope_enter(void *scope, const char *name, const char *category, const char *text)
{
	struct tk_program_thread *thread = tk_own_thread();
	if (thread)
		tk_labels_push(&thread->labels, (uintptr_t)scope, CALL_SITE(), name, category,
			       text);
}

void tokay_scope_leave(void *scope)
{
	struct tk_program_thread *thread = tk_own;
	if (TK_UNLIKELY(!thread))
		return;
	uint32_t top = atomic_load_explicit(&thread->labels.count, memory_order_relaxed) - 1;
	if (TK_LIKELY(top < TK_MAX_LABELS && thread->labels.items[top].place == (uintptr_t)scope))
		tk_labels_commit(&thread->labels, top);
	else
		tk_labels_pop(&thread->labels, (uintptr_t)scope);
}

void(tokay_label_push)(const char *name, const char *category, const char *text)
{
	struct tk_program_thread *thread = tk_own_thread();
	if (thread)
		tk_labels_push(&thread->labels, TK_CALLER_SP() | TK_LABEL_LOOSE, CALL_SITE(), name,
			       category, text);
}

void tokay_label_pop(void)
{
	struct tk_program_thread *thread = tk_own;
	if (TK_UNLIKELY(!thread))
		return;
	struct tk_labels *labels = &thread->labels;
	uint32_t top = atomic_load_explicit(&labels->count, memory_order_relaxed) - 1;
	if (TK_LIKELY(top < TK_MAX_LABELS && !labels->skipped &&
		      (labels->items[top].place & TK_LABEL_LOOSE)))
		tk_labels_commit(labels, top);
	else
		tk_labels_pop(labels, TK_LABEL_LOOSE);
}
