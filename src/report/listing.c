// Puts a function's costs beside its source lines or its instructions.
#include "report/listing.h"

#include "base/map.h"

// The source line or instruction at which a hit is shown. Locations sort into the order of the
// listing. A section is one function, and a block is one source file or one run of machine code.
struct location {
	uint32_t section;
	uint64_t block;
	uint64_t position;  // A line, or an index into `code`, or else an address.
	uint32_t first_row; // Its row before sorting.
	const struct tk_frame *frame;
	struct tk_machine_code code;
	struct tk_tally cost;
};

#define OWN_FILE_BLOCK 0
#define NO_CODE_BLOCK (UINT64_MAX - 1)
#define NO_PLACE_BLOCK UINT64_MAX

struct builder {
	struct tk_listing *listing;
	const struct tk_profile *profile;
	struct tk_listing_options options;
};

// The locations of one block.
struct block {
	struct tk_listing_section *section;
	const struct location *next;
	const struct location *end;
	uint64_t heading; // A position that is shown even if it has no cost, or UINT64_MAX.
	uint64_t last_costed;
	uint64_t last_shown;
	uint32_t context;
};

static void warn(struct tk_listing *listing, const char *warning)
{
	for (size_t i = 0; warning && i < listing->warnings.count; i++)
		if (!strcmp(listing->warnings.items[i], warning))
			return;
	if (warning)
		TK_PUSH(listing->warnings, warning);
}

static const char *text_or_null(const struct tk_profile *profile, tk_string_id text)
{
	return text.i ? tk_string(profile, text) : NULL;
}

static tk_string_id file_of(const struct tk_profile *profile, const struct tk_frame *frame)
{
	return frame->file.i ? frame->file : tk_func(profile, frame->func)->file;
}

static void place_by_line(const struct builder *builder, struct location *location)
{
	if (!location->frame->line)
		return;
	tk_string_id file = file_of(builder->profile, location->frame);
	bool own = file.i == tk_func(builder->profile, location->frame->func)->file.i;
	location->block = own ? OWN_FILE_BLOCK : (uint64_t)file.i + 1;
	location->position = location->frame->line;
}

// A caller's address is its return address less one, which is within its call instruction.
static void place_by_instruction(const struct builder *builder, struct location *location)
{
	const struct tk_frame *frame = location->frame;
	struct tk_source_provider *provider = builder->options.provider;
	if (frame->address == TK_NO_ADDRESS)
		return;
	location->block = NO_CODE_BLOCK;
	location->position = frame->address;
	if (!provider || frame->library.i == TK_NONE)
		return;
	struct tk_machine_code code =
		provider->machine_code(provider, frame->library, frame->address);
	warn(builder->listing, code.warning);
	if (!code.count)
		return;
	size_t row = 0;
	for (size_t count = code.count; count > 1; count -= count / 2)
		if (code.instructions[row + count / 2].address <= frame->address)
			row += count / 2;
	location->code = code;
	location->block = code.instructions[0].address;
	location->position = row;
}

static int compare_locations(const void *a, const void *b)
{
	const struct location *x = a, *y = b;
	if (x->section != y->section)
		return x->section < y->section ? -1 : 1;
	if (x->block != y->block)
		return x->block < y->block ? -1 : 1;
	return (x->position > y->position) - (x->position < y->position);
}

// Gives the section of each hit.
static uint32_t *add_sections(struct tk_listing *listing, const tk_hits *hits)
{
	TK_AUTO(map) struct tk_map by_function = {0};
	uint32_t *sections = TK_NEW(uint32_t, hits->count);
	for (size_t i = 0; i < hits->count; i++) {
		uint32_t *section = tk_map_slot(&by_function, hits->items[i].function);
		if (*section == UINT32_MAX) {
			*section = (uint32_t)listing->sections.count;
			TK_PUSH(listing->sections, {.function = hits->items[i].function});
		}
		sections[i] = *section;
	}
	TK_AUTO(free)
	struct tk_tally *costs = tk_hits_tally(hits, sections, listing->sections.count);
	for (size_t i = 0; i < listing->sections.count; i++)
		listing->sections.items[i].cost = costs[i];
	return sections;
}

typedef TK_ARRAY(struct location) location_list;

// Makes a location for each distinct frame, and turns `keys` from the hits' sections into their
// locations.
static location_list find_locations(const struct builder *builder, const tk_hits *hits,
				    uint32_t *keys)
{
	location_list locations = {0};
	TK_AUTO(map) struct tk_map by_frame = {0};
	for (size_t i = 0; i < hits->count; i++) {
		const struct tk_frame *frame = hits->items[i].frame;
		uint64_t frame_row = (uint64_t)(frame - builder->profile->frames.rows.items);
		uint32_t *row = tk_map_slot(&by_frame, frame_row << 32 | keys[i]);
		if (*row == UINT32_MAX) {
			*row = (uint32_t)locations.count;
			struct location location = {.section = keys[i],
						    .block = NO_PLACE_BLOCK,
						    .first_row = *row,
						    .frame = frame};
			(builder->options.assembly ? place_by_instruction
						   : place_by_line)(builder, &location);
			TK_PUSH(locations, location);
		}
		keys[i] = *row;
	}
	return locations;
}

// Sorts the locations, joins those at one place, and gives each its cost.
static void tally_locations(location_list *locations, const tk_hits *hits, uint32_t *keys)
{
	if (!locations->count)
		return;
	qsort(locations->items, locations->count, sizeof *locations->items, compare_locations);
	TK_AUTO(free) uint32_t *moved = TK_NEW(uint32_t, locations->count);
	size_t kept = 0;
	for (size_t i = 0; i < locations->count; i++) {
		struct location location = locations->items[i];
		if (!kept || compare_locations(&locations->items[kept - 1], &location))
			locations->items[kept++] = location;
		moved[location.first_row] = (uint32_t)kept - 1;
	}
	locations->count = kept;
	for (size_t i = 0; i < hits->count; i++)
		keys[i] = moved[keys[i]];
	TK_AUTO(free) struct tk_tally *costs = tk_hits_tally(hits, keys, kept);
	for (size_t i = 0; i < kept; i++)
		locations->items[i].cost = costs[i];
}

static bool is_near(uint64_t a, uint64_t b, uint32_t context)
{
	return a != UINT64_MAX && b != UINT64_MAX && (a < b ? b - a : a - b) <= context;
}

// Adds the row at `position` if it is to be shown. Call it for each position in turn.
static struct tk_listing_row *show(struct block *block, uint64_t position)
{
	struct tk_listing_row row = {.address = TK_NO_ADDRESS};
	uint64_t next_costed = block->next < block->end ? block->next->position : UINT64_MAX;
	if (position == next_costed) {
		row.cost = block->next++->cost;
		block->last_costed = position;
	} else if (position != block->heading && !is_near(position, next_costed, block->context) &&
		   !is_near(position, block->last_costed, block->context)) {
		return NULL;
	}
	row.after_gap = !is_near(position, block->last_shown, 1);
	block->last_shown = position;
	TK_PUSH(block->section->rows, row);
	return &block->section->rows.items[block->section->rows.count - 1];
}

static void add_source_lines(const struct builder *builder, struct block *block)
{
	const struct tk_frame *frame = block->next->frame;
	const struct tk_func *func = tk_func(builder->profile, frame->func);
	const char *path = text_or_null(builder->profile, file_of(builder->profile, frame));
	struct tk_source_provider *provider = builder->options.provider;
	if (!provider || !path)
		return;
	struct tk_source_text source = provider->source(provider, func->library, path);
	warn(builder->listing, source.warning);
	if (!source.bytes)
		return;
	if (block->next->block == OWN_FILE_BLOCK)
		block->heading = func->line;

	const char *at = source.bytes, *end = at + source.size;
	for (uint32_t line = 1; at < end; line++) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));
		size_t length = (size_t)((newline ? newline : end) - at);
		struct tk_listing_row *row = show(block, line);
		if (row) {
			row->file = path;
			row->line = line;
			row->text = tk_arena_strndup(&builder->listing->arena, at,
						     length - (length && at[length - 1] == '\r'));
		}
		at = newline ? newline + 1 : end;
	}
	if (block->next < block->end) {
		TK_AUTO(free)
		char *warning =
			tk_format("%s: has changed: lines with samples are past its end", path);
		warn(builder->listing,
		     tk_arena_strndup(&builder->listing->arena, warning, strlen(warning)));
	}
}

static void add_instructions(struct block *block)
{
	struct tk_machine_code code = block->next->code;
	for (size_t i = 0; i < code.count; i++) {
		struct tk_listing_row *row = show(block, i);
		if (!row)
			continue;
		row->address = code.instructions[i].address;
		row->file = code.instructions[i].file;
		row->line = code.instructions[i].line;
		row->text = code.instructions[i].text;
		row->within = code.function;
	}
}

// Without source text or machine code, the rows that have a cost are still listed.
static void add_rows_without_text(const struct builder *builder, struct block *block)
{
	while (block->next < block->end) {
		const struct location *location = block->next;
		struct tk_listing_row *row = show(block, location->position);
		if (location->block == NO_PLACE_BLOCK)
			continue;
		row->address = builder->options.assembly ? location->position : TK_NO_ADDRESS;
		row->line = location->frame->line;
		if (row->line)
			row->file = text_or_null(builder->profile,
						 file_of(builder->profile, location->frame));
	}
}

static void add_block(const struct builder *builder, const struct location *first,
		      const struct location *end)
{
	struct block block = {
		.section = &builder->listing->sections.items[first->section],
		.next = first,
		.end = end,
		.heading = UINT64_MAX,
		.last_costed = UINT64_MAX,
		.last_shown = UINT64_MAX,
		.context = builder->options.context,
	};
	if (builder->options.assembly)
		add_instructions(&block);
	else if (first->block != NO_PLACE_BLOCK)
		add_source_lines(builder, &block);
	add_rows_without_text(builder, &block);
}

static int heavier_first(const void *a, const void *b)
{
	const struct tk_listing_section *x = a, *y = b;
	if (x->cost.total != y->cost.total)
		return x->cost.total > y->cost.total ? -1 : 1;
	return (x->function > y->function) - (x->function < y->function);
}

struct tk_listing *tk_listing_create(const struct tk_result *result, const bool *functions,
				     const struct tk_listing_options *options)
{
	struct tk_listing *listing = TK_NEW(struct tk_listing, 1);
	listing->result = result;
	listing->assembly = options->assembly;
	tk_hits hits = tk_result_hits(result, functions);
	if (!hits.count)
		return listing;

	struct builder builder = {listing, result->profile, *options};
	TK_AUTO(free) uint32_t *keys = add_sections(listing, &hits);
	location_list locations = find_locations(&builder, &hits, keys);
	tally_locations(&locations, &hits, keys);
	for (size_t first = 0, end = 0; first < locations.count; first = end) {
		while (end < locations.count &&
		       locations.items[end].section == locations.items[first].section &&
		       locations.items[end].block == locations.items[first].block)
			end++;
		add_block(&builder, &locations.items[first], &locations.items[end]);
	}
	qsort(listing->sections.items, listing->sections.count, sizeof *listing->sections.items,
	      heavier_first);
	free(locations.items);
	free(hits.items);
	return listing;
}

void tk_listing_destroy(struct tk_listing *listing)
{
	if (!listing)
		return;
	for (size_t i = 0; i < listing->sections.count; i++)
		free(listing->sections.items[i].rows.items);
	free(listing->sections.items);
	free(listing->warnings.items);
	tk_arena_release(&listing->arena);
	free(listing);
}
