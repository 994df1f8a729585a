// Reads .eh_frame_hdr and the entries of .eh_frame, as the Linux Standard Base lays them out.
#include "unwind/fde.h"

#include "unwind/registers.h"

// How a pointer is encoded: its format in the low half, what it counts from in the high one.
enum {
	PE_POINTER = 0x00,
	PE_ULEB,
	PE_U16,
	PE_U32,
	PE_U64,
	PE_SLEB = 0x09,
	PE_S16,
	PE_S32,
	PE_S64,
	PE_FORMAT = 0x0f,
	PE_FROM_HERE = 0x10,
	PE_FROM_HEADER = 0x30,
};

TK_SIGSAFE static uint64_t read_number(struct tk_cursor *in, unsigned encoding)
{
	switch (encoding & PE_FORMAT) {
	case PE_POINTER:
	case PE_U64:
	case PE_S64:
		return tk_cursor_u64(in);
	case PE_ULEB:
		return tk_cursor_uleb(in);
	case PE_SLEB:
		return (uint64_t)tk_cursor_sleb(in);
	case PE_U16:
		return tk_cursor_u16(in);
	case PE_S16:
		return (uint64_t)(int16_t)tk_cursor_u16(in);
	case PE_U32:
		return tk_cursor_u32(in);
	case PE_S32:
		return (uint64_t)(int32_t)tk_cursor_u32(in);
	default:
		in->failed = true;
		return 0;
	}
}

TK_SIGSAFE static uint64_t read_address(struct tk_cursor *in, unsigned encoding, uint64_t origin)
{
	uint64_t here = origin + tk_cursor_offset(in);
	uint64_t number = read_number(in, encoding);
	if ((encoding & ~PE_FORMAT) == PE_FROM_HERE)
		return here + number;
	in->failed |= (encoding & ~PE_FORMAT) != 0;
	return number;
}

TK_SIGSAFE uint64_t tk_fde_read_address(const struct tk_fde *fde, struct tk_cursor *in)
{
	return read_address(in, fde->pointer_encoding, fde->frames_start);
}

TK_INLINE struct tk_cursor take_entry(struct tk_cursor *in)
{
	uint64_t length = tk_cursor_u32(in);
	return tk_cursor_take(in, length == UINT32_MAX ? tk_cursor_u64(in) : length);
}

// Each letter after the "z" says what comes next in `data`.
TK_SIGSAFE static bool read_augmentation(const uint8_t *letters, struct tk_cursor data,
					 struct tk_fde *fde)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			fde->pointer_encoding = tk_cursor_u8(&data);
		else if (*letters == 'P')
			read_number(&data, tk_cursor_u8(&data));
		else if (*letters == 'L')
			tk_cursor_u8(&data);
		else if (*letters == 'S')
			fde->signal = true;
		else if (*letters != 'B' &&
			 *letters != 'G') // AArch64's second key, and tagged frames.
			break;
	}
	return !data.failed;
}

TK_SIGSAFE static bool read_cie(const struct tk_window *frames, uint64_t address,
				struct tk_fde *fde, bool *augmented)
{
	struct tk_cursor section = tk_window_cursor(frames, address);
	struct tk_cursor in = take_entry(&section);
	if (tk_cursor_u32(&in) != 0)
		return false;
	unsigned version = tk_cursor_u8(&in);
	const uint8_t *letters = in.at;
	for (unsigned count = 0; tk_cursor_u8(&in); count++)
		in.failed |= count > 8;
	if (version == 4) // Sizes of an address and of a segment selector.
		tk_cursor_u16(&in);
	fde->code_alignment = tk_cursor_uleb(&in);
	fde->data_alignment = tk_cursor_sleb(&in);
	uint64_t return_column = version == 1 ? tk_cursor_u8(&in) : tk_cursor_uleb(&in);
	if (in.failed || version < 1 || version > 4 || return_column != TK_REG_RETURN)
		return false;

	fde->pointer_encoding = PE_POINTER;
	fde->signal = false;
	*augmented = *letters == 'z';
	if (*augmented &&
	    !read_augmentation(letters + 1, tk_cursor_take(&in, tk_cursor_uleb(&in)), fde))
		return false;
	fde->common_program = in;
	return *augmented || !*letters;
}

// Whether the entry is an FDE that covers `address`.
TK_SIGSAFE static bool read_fde(const struct tk_window *frames, struct tk_cursor in,
				uint64_t address, struct tk_fde *fde)
{
	uint64_t here = frames->start + tk_cursor_offset(&in);
	uint32_t cie_distance = tk_cursor_u32(&in);
	bool augmented;
	if (!cie_distance || !read_cie(frames, here - cie_distance, fde, &augmented))
		return false;
	fde->frames_start = frames->start;
	fde->start = tk_fde_read_address(fde, &in);
	fde->end = fde->start + read_number(&in, fde->pointer_encoding);
	if (augmented)
		tk_cursor_bytes(&in, tk_cursor_uleb(&in));
	fde->program = in;
	return !in.failed && address >= fde->start && address < fde->end;
}

TK_SIGSAFE static bool search_in_order(const struct tk_window *frames, uint64_t eh_frame,
				       uint64_t address, struct tk_fde *out)
{
	struct tk_cursor section = tk_window_cursor(frames, eh_frame);
	for (;;) {
		struct tk_cursor entry = take_entry(&section);
		if (!tk_cursor_left(&entry))
			return false;
		if (read_fde(frames, entry, address, out))
			return true;
	}
}

TK_SIGSAFE bool tk_fde_index_open(const struct tk_window *frames, uint64_t eh_frame_hdr,
				  struct tk_fde_index *out)
{
	struct tk_cursor in = tk_window_cursor(frames, eh_frame_hdr);
	unsigned version = tk_cursor_u8(&in);
	unsigned section_encoding = tk_cursor_u8(&in);
	unsigned count_encoding = tk_cursor_u8(&in);
	unsigned table_encoding = tk_cursor_u8(&in);
	out->eh_frame_hdr = eh_frame_hdr;
	out->eh_frame = read_address(&in, section_encoding, frames->start);
	out->count =
		table_encoding == (PE_FROM_HEADER | PE_S32) ? read_number(&in, count_encoding) : 0;
	out->table = in.at;
	return !in.failed && version == 1 && out->count <= tk_cursor_left(&in) / 8;
}

// The address of the last FDE that starts at or before `address`, or else of the first.
TK_INLINE uint64_t search_index(const struct tk_fde_index *index, uint64_t address)
{
	int64_t wanted = (int64_t)(address - index->eh_frame_hdr);
	uint64_t first = 0;
	for (uint64_t count = index->count; count > 1; count -= count / 2)
		if (tk_fde_index_cell(index, first + count / 2, 0) <= wanted)
			first += count / 2;
	return tk_fde_index_entry(index, first);
}

TK_SIGSAFE bool tk_fde_find(const struct tk_unwind_module *module, uint64_t address,
			    struct tk_fde *out)
{
	const struct tk_window *frames = &module->frames;
	struct tk_fde_index index = {.eh_frame = module->eh_frame};
	if (module->eh_frame_hdr && !tk_fde_index_open(frames, module->eh_frame_hdr, &index))
		return false;
	if (!index.count)
		return index.eh_frame && search_in_order(frames, index.eh_frame, address, out);
	struct tk_cursor section = tk_window_cursor(frames, search_index(&index, address));
	return read_fde(frames, take_entry(&section), address, out);
}
