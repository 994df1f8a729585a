// Where functions start and end, by .eh_frame.
#include "symbols/eh_ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/map.h"

struct table {
	struct tk_cursor bytes;
	uint64_t address; // Of `bytes.origin`.
	bool wide;        // Addresses have 64 bits.
};

static uint64_t read_number(const struct table *table, struct tk_cursor *in, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return table->wide ? tk_cursor_u64(in) : tk_cursor_u32(in);
	case DW_EH_PE_udata4:
		return tk_cursor_u32(in);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)tk_cursor_u32(in);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return tk_cursor_u64(in);
	default:
		in->failed = true;
		return 0;
	}
}

static uint64_t read_address(const struct table *table, struct tk_cursor *in, uint8_t encoding)
{
	uint64_t here = table->address + (uint64_t)(in->at - table->bytes.origin);
	return read_number(table, in, encoding) + ((encoding & 0x70) == DW_EH_PE_pcrel ? here : 0);
}

static uint8_t address_encoding(const struct table *table, const Dwarf_CIE *cie)
{
	struct tk_cursor in = tk_cursor_over(cie->augmentation_data, cie->augmentation_data_size);
	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return tk_cursor_u8(&in);
		if (*letter == 'P')
			read_number(table, &in, tk_cursor_u8(&in));
		else if (*letter == 'L')
			tk_cursor_u8(&in);
	}
	return DW_EH_PE_absptr;
}

static struct table find_table(const struct tk_elf_file *file)
{
	struct table table = {.wide = gelf_getclass(file->elf) == ELFCLASS64};
	Elf_Scn *section = tk_elf_section(file, ".eh_frame");
	GElf_Shdr header;
	GElf_Phdr segment;
	if (section && gelf_getshdr(section, &header)) {
		table.bytes = tk_elf_section_bytes(section);
		table.address = header.sh_addr;
	} else if (tk_elf_segment(file, PT_GNU_EH_FRAME, &segment)) {
		// With no section headers, the index says where the table is.
		struct tk_cursor in = table.bytes = tk_elf_bytes_at(file, segment.p_vaddr);
		table.address = segment.p_vaddr;
		uint8_t encoding = (uint8_t)(tk_cursor_u32(&in) >> 8);
		table.address = read_address(&table, &in, encoding);
		table.bytes =
			in.failed ? tk_cursor_over(NULL, 0) : tk_elf_bytes_at(file, table.address);
	}
	return table;
}

void tk_read_eh_ranges(const struct tk_elf_file *file, struct tk_ranges *out)
{
	struct table table = find_table(file);
	Elf_Data data = {.d_buf = (void *)table.bytes.at, .d_size = tk_cursor_left(&table.bytes)};
	const unsigned char *identity = (const unsigned char *)elf_getident(file->elf, NULL);
	TK_AUTO(map) struct tk_map encodings = {0};

	Dwarf_CFI_Entry entry;
	for (Dwarf_Off at = 0, next; !dwarf_next_cfi(identity, &data, true, at, &next, &entry);
	     at = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			*tk_map_slot(&encodings, at) = address_encoding(&table, &entry.cie);
			continue;
		}
		uint8_t encoding = (uint8_t)tk_map_get(&encodings, entry.fde.CIE_pointer);
		struct tk_cursor in =
			tk_cursor_over(entry.fde.start, (size_t)(entry.fde.end - entry.fde.start));
		uint64_t start = read_address(&table, &in, encoding);
		uint64_t size = read_number(&table, &in, encoding);
		if (!in.failed && size)
			tk_ranges_add(out, start, start + size, 0);
	}
	tk_ranges_sort(out);
}
