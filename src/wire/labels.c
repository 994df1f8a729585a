// Opens and closes labels.
#include "wire/labels.h"

#include <string.h>

enum {
	MOST_CATEGORY_BYTES = 48,
};

// Copies `text` and its zero, within `end`, and returns the place of that zero.
static char *put(char *at, const char *end, const char *text)
{
	static const char ellipsis[] = "\xe2\x80\xa6";
	size_t room = (size_t)(end - at), length = strnlen(text, room);
	if (length < room)
		return (char *)memcpy(at, text, length + 1) + length;
	length = room - sizeof ellipsis;
	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	return stpcpy(mempcpy(at, text, length), ellipsis);
}

void tk_label_text_set(struct tk_label_text *out, const char *name, const char *category,
		       const char *text)
{
	const char *end = out->bytes + sizeof out->bytes;
	char *at = put(out->bytes, out->bytes + MOST_CATEGORY_BYTES, category ? category : "") + 1;
	at = put(at, end, name && *name ? name : "(no name)");
	if (text && *text && end - at > 8) {
		*at++ = ' ';
		put(at, end, text);
	}
	out->hash = 0;
}

TK_SIGSAFE uint64_t tk_label_text_hash(const struct tk_label_text *text)
{
	if (text->hash)
		return text->hash;
	uint64_t hash = 0xcbf29ce484222325;
	for (size_t i = 0, zeros = 0; i < sizeof text->bytes && zeros < 2; i++) {
		hash = (hash ^ (uint8_t)text->bytes[i]) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
		zeros += !text->bytes[i];
	}
	return hash;
}

// A sample that comes meanwhile sees only the labels below it.
static void remove_at(struct tk_labels *labels, uint32_t at)
{
	uint32_t count = labels->count;
	tk_labels_commit(labels, at);
	atomic_signal_fence(memory_order_seq_cst);
	memmove(&labels->items[at], &labels->items[at + 1],
		(count - at - 1) * sizeof *labels->items);
	tk_labels_commit(labels, count - 1);
}

// A scope whose variable is in use again was left unseen, as by longjmp.
static void drop_dead_scope(struct tk_labels *labels, uint64_t place)
{
	for (uint32_t at = 0; at < labels->count && !(place & TK_LABEL_LOOSE); at++) {
		if (labels->items[at].place == place) {
			remove_at(labels, at);
			return;
		}
	}
}

struct tk_label *tk_labels_reserve(struct tk_labels *labels, uint64_t place)
{
	if (labels->count == TK_MAX_LABELS)
		drop_dead_scope(labels, place);
	if (labels->count < TK_MAX_LABELS && !(labels->skipped && (place & TK_LABEL_LOOSE))) {
		labels->items[labels->count].place = place;
		return &labels->items[labels->count];
	}
	labels->skipped += (place & TK_LABEL_LOOSE) != 0;
	labels->overflowed = true;
	return NULL;
}

void tk_labels_push(struct tk_labels *labels, uint64_t place, uint64_t site, const char *name,
		    const char *category, const char *text)
{
	struct tk_label *label = tk_labels_reserve(labels, place);
	if (!label)
		return;
	label->fixed = NULL;
	label->site = site;
	tk_label_text_set(&label->own, name, category, text);
	tk_labels_commit(labels, (uint32_t)(label - labels->items) + 1);
}

void tk_labels_pop(struct tk_labels *labels, uint64_t place)
{
	bool loose = place == TK_LABEL_LOOSE;
	if (loose && labels->skipped) {
		labels->skipped--;
		return;
	}
	uint32_t end = labels->count;
	while (end && (labels->items[end - 1].place & (loose ? place : UINT64_MAX)) != place)
		end--;
	if (!end)
		return;
	for (uint32_t at = labels->count; !loose && at-- > end;)
		if (!(labels->items[at].place & TK_LABEL_LOOSE))
			remove_at(labels, at);
	remove_at(labels, end - 1);
}

void tk_labels_remove(struct tk_labels *labels, uint64_t low, uint64_t high)
{
	for (uint32_t at = labels->count; at--;)
		if (tk_label_place(&labels->items[at]) >= low &&
		    tk_label_place(&labels->items[at]) < high)
			remove_at(labels, at);
}
