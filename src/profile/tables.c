// Appends to the shared tables, and finds rows that are already there.
#include "profile/tables.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"

static uint32_t checked_row(size_t count)
{
	if (count >= TK_NONE - 1)
		tk_out_of_memory();
	return (uint32_t)count;
}

static void index_row(struct tk_index *index, uint64_t hash)
{
	struct tk_probe probe = tk_index_probe(index, hash);
	tk_index_add(index, &probe, index->count);
}

static bool find_string(const struct tk_string_table *table, const char *text, size_t length,
			struct tk_probe *probe, uint32_t *row)
{
	*probe = tk_index_probe(&table->index, tk_hash_bytes(text, length));
	while (tk_index_next(&table->index, probe, row)) {
		const char *known = table->texts.items[*row];
		if (!strncmp(known, text, length) && !known[length])
			return true;
	}
	return false;
}

tk_string_id tk_strings_intern(struct tk_string_table *table, const char *text, size_t length)
{
	if (!table->texts.count)
		TK_PUSH(table->texts, "");
	length = length ? strnlen(text, length) : 0;
	if (!length)
		return (tk_string_id){0};

	struct tk_probe probe;
	uint32_t row;
	if (!find_string(table, text, length, &probe, &row)) {
		row = checked_row(table->texts.count);
		TK_PUSH(table->texts, tk_arena_strndup(&table->bytes, text, length));
		tk_index_add(&table->index, &probe, row);
	}
	return (tk_string_id){row};
}

bool tk_strings_find(const struct tk_string_table *table, const char *text, tk_string_id *out)
{
	struct tk_probe probe;
	out->i = 0;
	return !*text || find_string(table, text, strlen(text), &probe, &out->i);
}

void tk_strings_release(struct tk_string_table *table)
{
	free(table->texts.items);
	tk_arena_release(&table->bytes);
	tk_index_release(&table->index);
	*table = (struct tk_string_table){0};
}

static uint64_t hash_library(const struct tk_library *library)
{
	return tk_hash_add(tk_hash_pair(library->name.i, library->path.i), library->build_id.i);
}

static bool same_library(const struct tk_library *a, const struct tk_library *b)
{
	return a->name.i == b->name.i && a->path.i == b->path.i && a->build_id.i == b->build_id.i &&
	       a->managed == b->managed && a->file_offsets == b->file_offsets;
}

static uint64_t hash_func(const struct tk_func *func)
{
	uint64_t hash = tk_hash_pair(func->name.i, func->library.i);
	hash = tk_hash_add(hash, (uint64_t)func->file.i << 32 | func->line);
	return tk_hash_add(hash, func->distinction ^ (uint64_t)func->column << 32);
}

static bool same_func(const struct tk_func *a, const struct tk_func *b)
{
	return a->name.i == b->name.i && a->library.i == b->library.i && a->file.i == b->file.i &&
	       a->line == b->line && a->column == b->column && a->flags == b->flags &&
	       a->distinction == b->distinction;
}

static uint64_t hash_frame(const struct tk_frame *frame)
{
	uint64_t hash = tk_hash_add(tk_hash_pair(frame->func.i, frame->line), frame->address);
	return tk_hash_add(hash, (uint64_t)frame->library.i << 32 | frame->inline_depth);
}

static bool same_frame(const struct tk_frame *a, const struct tk_frame *b)
{
	return a->address == b->address && a->library.i == b->library.i && a->func.i == b->func.i &&
	       a->file.i == b->file.i && a->line == b->line && a->inline_depth == b->inline_depth &&
	       a->category == b->category;
}

#define DEFINE_ROW_TABLE(one, many)                                                           \
	tk_##one##_id tk_##many##_add(struct tk_##one##_table *table, struct tk_##one one)    \
	{                                                                                     \
		uint32_t row = checked_row(table->rows.count);                                \
		TK_PUSH(table->rows, one);                                                    \
		return (tk_##one##_id){row};                                                  \
	}                                                                                     \
                                                                                              \
	tk_##one##_id tk_##many##_intern(struct tk_##one##_table *table, struct tk_##one one) \
	{                                                                                     \
		struct tk_index *index = &table->index;                                       \
		while (index->count < table->rows.count)                                      \
			index_row(index, hash_##one(&table->rows.items[index->count]));       \
		struct tk_probe probe = tk_index_probe(index, hash_##one(&(one)));            \
		for (uint32_t row; tk_index_next(index, &probe, &row);)                       \
			if (same_##one(&table->rows.items[row], &(one)))                      \
				return (tk_##one##_id){row};                                  \
		tk_index_add(index, &probe, index->count);                                    \
		return tk_##many##_add(table, one);                                           \
	}

DEFINE_ROW_TABLE(library, libraries)
DEFINE_ROW_TABLE(func, funcs)
DEFINE_ROW_TABLE(frame, frames)

void tk_stacks_reserve(struct tk_stack_table *table, size_t count)
{
	if (count <= table->capacity)
		return;
	table->capacity = checked_row(tk_next_capacity(table->capacity, count));
	TK_RESIZE(table->parent, table->capacity);
	TK_RESIZE(table->frame, table->capacity);
	TK_RESIZE(table->category, table->capacity);
}

tk_stack_id tk_stacks_add(struct tk_stack_table *table, tk_stack_id parent, tk_frame_id frame)
{
	tk_stacks_reserve(table, (size_t)table->count + 1);
	table->parent[table->count] = parent;
	table->frame[table->count] = frame;
	table->category[table->count] = TK_NO_CATEGORY;
	return (tk_stack_id){table->count++};
}

tk_stack_id tk_stacks_intern(struct tk_stack_table *table, tk_stack_id parent, tk_frame_id frame)
{
	// The newest row has no children. So the rest of a new stack needs no look-ups, and is
	// indexed later in one batch, whose cache misses overlap.
	if (parent.i != TK_NONE && parent.i + 1 == table->count)
		return tk_stacks_add(table, parent, frame);
	struct tk_index *index = &table->index;
	for (uint32_t row = index->count;
	     index->count && row < TK_MIN(table->count, index->count + 64); row++)
		__builtin_prefetch(
			&index->slots[tk_index_probe(index, tk_hash_pair(table->parent[row].i,
									 table->frame[row].i))
					      .at]);
	while (index->count < table->count)
		index_row(index, tk_hash_pair(table->parent[index->count].i,
					      table->frame[index->count].i));
	struct tk_probe probe = tk_index_probe(index, tk_hash_pair(parent.i, frame.i));
	for (uint32_t row; tk_index_next(index, &probe, &row);)
		if (table->parent[row].i == parent.i && table->frame[row].i == frame.i)
			return (tk_stack_id){row};
	tk_index_add(index, &probe, table->count);
	return tk_stacks_add(table, parent, frame);
}

void tk_stacks_release(struct tk_stack_table *table)
{
	free(table->parent);
	free(table->frame);
	free(table->category);
	tk_index_release(&table->index);
	*table = (struct tk_stack_table){0};
}
