// The tables of names, frames and stacks that a writer defines once, and then refers to by number.
#include "base/hash.h"
#include "formats/perfetto/trace.h"

static uint64_t key_of(uint64_t table, uint64_t iid)
{
	return tk_hash_add(tk_hash_u64(table), iid);
}

void tk_pf_add_interned_row(struct tk_pf_trace *trace, struct tk_pf_sequence *sequence,
			    uint64_t table, struct tk_cursor row)
{
	uint64_t iid = tk_pf_get(trace, row, TK_PF_IID).value;
	*tk_map_slot(&sequence->interned_by_key, key_of(table, iid)) =
		(uint32_t)sequence->interned.count;
	TK_PUSH(sequence->interned, {row, TK_NONE});
}

void tk_pf_add_interned(struct tk_pf_trace *trace, struct tk_pf_sequence *sequence,
			struct tk_cursor tables)
{
	TK_PROTO_EACH(row, tables, &trace->fault)
		if (row.delimited)
			tk_pf_add_interned_row(trace, sequence, row.number, row.bytes);
}

void tk_pf_clear_interned(struct tk_pf_sequence *sequence)
{
	tk_map_release(&sequence->interned_by_key);
	TK_CLEAR(sequence->interned);
}

struct tk_pf_interned *tk_pf_interned(const struct tk_pf_sequence *sequence, unsigned table,
				      uint64_t iid)
{
	uint32_t row = tk_map_get(&sequence->interned_by_key, key_of(table, iid));
	return row == TK_NONE ? NULL : &sequence->interned.items[row];
}

tk_string_id tk_pf_interned_text(struct tk_pf_trace *trace, const struct tk_pf_sequence *sequence,
				 unsigned table, uint64_t iid)
{
	struct tk_pf_interned *row = tk_pf_interned(sequence, table, iid);
	if (!row)
		return (tk_string_id){0};
	if (row->made == TK_NONE)
		row->made = tk_pf_text(trace, tk_pf_get(trace, row->message, TK_PF_TEXT).bytes).i;
	return (tk_string_id){row->made};
}
