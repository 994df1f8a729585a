// Puts a function's costs beside its source lines or its instructions.
#include "report/listing.h"

#include "base/map.h"

// Where a hit is shown. Spots sort into the order of the listing; those of one section and one
// `page` are in one source file, or one run of machine code.
struct spot {
	uint32_t section;
	uint64_t page;
	uint64_t position;  // A line, or an index into `code`, or else an address.
	uint32_t first_row; // Its row before sorting.
	const struct tk_frame *frame;
	struct tk_machine_code code;
	struct tk_tally cost;
};

#define OWN_FILE_PAGE 0
#define NO_CODE_PAGE (UINT64_MAX - 1)
#define NO_PLACE_PAGE UINT64_MAX

struct builder {
	struct tk_listing *listing;
	const struct tk_profile *profile;
	struct tk_listing_options options;
};

// The spots of one page.
struct page {
	struct tk_listing_section *section;
	const struct spot *next;
	const struct spot *end;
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

static void place_by_line(const struct builder *builder, struct spot *spot)
{
	if (!spot->frame->line)
		return;
	tk_string_id file = file_of(builder->profile, spot->frame);
	bool own = file.i == tk_func(builder->profile, spot->frame->func)->file.i;
	spot->page = own ? OWN_FILE_PAGE : (uint64_t)file.i + 1;
	spot->position = spot->frame->line;
}

// A caller's address is its return address less one, which is within its call instruction.
static void place_by_instruction(const struct builder *builder, struct spot *spot)
{
	const struct tk_frame *frame = spot->frame;
	struct tk_source_provider *provider = builder->options.provider;
	if (frame->address == TK_NO_ADDRESS)
		return;
	spot->page = NO_CODE_PAGE;
	spot->position = frame->address;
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
	spot->code = code;
	spot->page = code.instructions[0].address;
	spot->position = row;
}

static int compare_spots(const void *a, const void *b)
{
	const struct spot *x = a, *y = b;
	if (x->section != y->section)
		return x->section < y->section ? -1 : 1;
	if (x->page != y->page)
		return x->page < y->page ? -1 : 1;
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

typedef TK_ARRAY(struct spot) spot_list;

// Makes a spot for each distinct frame, and turns `keys` from the hits' sections into their spots.
static spot_list find_spots(const struct builder *builder, const tk_hits *hits, uint32_t *keys)
{
	spot_list spots = {0};
	TK_AUTO(map) struct tk_map by_frame = {0};
	for (size_t i = 0; i < hits->count; i++) {
		const struct tk_frame *frame = hits->items[i].frame;
		uint64_t frame_row = (uint64_t)(frame - builder->profile->frames.rows.items);
		uint32_t *row = tk_map_slot(&by_frame, frame_row << 32 | keys[i]);
		if (*row == UINT32_MAX) {
			*row = (uint32_t)spots.count;
			struct spot spot = {.section = keys[i],
					    .page = NO_PLACE_PAGE,
					    .first_row = *row,
					    .frame = frame};
			(builder->options.assembly ? place_by_instruction : place_by_line)(builder,
											   &spot);
			TK_PUSH(spots, spot);
		}
		keys[i] = *row;
	}
	return spots;
}

// Sorts the spots, joins those at one place, and gives each its cost.
static void tally_spots(spot_list *spots, const tk_hits *hits, uint32_t *keys)
{
	if (!spots->count)
		return;
	qsort(spots->items, spots->count, sizeof *spots->items, compare_spots);
	TK_AUTO(free) uint32_t *moved = TK_NEW(uint32_t, spots->count);
	size_t kept = 0;
	for (size_t i = 0; i < spots->count; i++) {
		struct spot spot = spots->items[i];
		if (!kept || compare_spots(&spots->items[kept - 1], &spot))
			spots->items[kept++] = spot;
		moved[spot.first_row] = (uint32_t)kept - 1;
	}
	spots->count = kept;
	for (size_t i = 0; i < hits->count; i++)
		keys[i] = moved[keys[i]];
	TK_AUTO(free) struct tk_tally *costs = tk_hits_tally(hits, keys, kept);
	for (size_t i = 0; i < kept; i++)
		spots->items[i].cost = costs[i];
}

static bool is_near(uint64_t a, uint64_t b, uint32_t context)
{
	return a != UINT64_MAX && b != UINT64_MAX && (a < b ? b - a : a - b) <= context;
}

// Adds the row at `position` if it is to be shown. Call it for each position in turn.
static struct tk_listing_row *show(struct page *page, uint64_t position)
{
	struct tk_listing_row row = {.address = TK_NO_ADDRESS};
	uint64_t next_costed = page->next < page->end ? page->next->position : UINT64_MAX;
	if (position == next_costed) {
		row.cost = page->next++->cost;
		page->last_costed = position;
	} else if (position != page->heading && !is_near(position, next_costed, page->context) &&
		   !is_near(position, page->last_costed, page->context)) {
		return NULL;
	}
	row.after_gap = !is_near(position, page->last_shown, 1);
	page->last_shown = position;
	TK_PUSH(page->section->rows, row);
	return &page->section->rows.items[page->section->rows.count - 1];
}

static void add_source_lines(const struct builder *builder, struct page *page)
{
	const struct tk_frame *frame = page->next->frame;
	const struct tk_func *func = tk_func(builder->profile, frame->func);
	const char *path = text_or_null(builder->profile, file_of(builder->profile, frame));
	struct tk_source_provider *provider = builder->options.provider;
	if (!provider || !path)
		return;
	struct tk_source_text source = provider->source(provider, func->library, path);
	warn(builder->listing, source.warning);
	if (!source.bytes)
		return;
	if (page->next->page == OWN_FILE_PAGE)
		page->heading = func->line;

	const char *at = source.bytes, *end = at + source.size;
	for (uint32_t line = 1; at < end; line++) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));
		size_t length = (size_t)((newline ? newline : end) - at);
		struct tk_listing_row *row = show(page, line);
		if (row) {
			row->file = path;
			row->line = line;
			row->text = tk_arena_strndup(&builder->listing->arena, at,
						     length - (length && at[length - 1] == '\r'));
		}
		at = newline ? newline + 1 : end;
	}
	if (page->next < page->end) {
		TK_AUTO(free)
		char *warning =
			tk_format("%s: has changed: lines with samples are past its end", path);
		warn(builder->listing,
		     tk_arena_strndup(&builder->listing->arena, warning, strlen(warning)));
	}
}

static void add_instructions(struct page *page)
{
	struct tk_machine_code code = page->next->code;
	for (size_t i = 0; i < code.count; i++) {
		struct tk_listing_row *row = show(page, i);
		if (!row)
			continue;
		row->address = code.instructions[i].address;
		row->file = code.instructions[i].file;
		row->line = code.instructions[i].line;
		row->text = code.instructions[i].text;
		row->within = code.function;
	}
}

// No cost is lost for want of text.
static void add_rows_without_text(const struct builder *builder, struct page *page)
{
	while (page->next < page->end) {
		const struct spot *spot = page->next;
		struct tk_listing_row *row = show(page, spot->position);
		if (spot->page == NO_PLACE_PAGE)
			continue;
		row->address = builder->options.assembly ? spot->position : TK_NO_ADDRESS;
		row->line = spot->frame->line;
		if (row->line)
			row->file = text_or_null(builder->profile,
						 file_of(builder->profile, spot->frame));
	}
}

static void add_page(const struct builder *builder, const struct spot *first,
		     const struct spot *end)
{
	struct page page = {
		.section = &builder->listing->sections.items[first->section],
		.next = first,
		.end = end,
		.heading = UINT64_MAX,
		.last_costed = UINT64_MAX,
		.last_shown = UINT64_MAX,
		.context = builder->options.context,
	};
	if (builder->options.assembly)
		add_instructions(&page);
	else if (first->page != NO_PLACE_PAGE)
		add_source_lines(builder, &page);
	add_rows_without_text(builder, &page);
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
	spot_list spots = find_spots(&builder, &hits, keys);
	tally_spots(&spots, &hits, keys);
	for (size_t first = 0, end = 0; first < spots.count; first = end) {
		while (end < spots.count &&
		       spots.items[end].section == spots.items[first].section &&
		       spots.items[end].page == spots.items[first].page)
			end++;
		add_page(&builder, &spots.items[first], &spots.items[end]);
	}
	qsort(listing->sections.items, listing->sections.count, sizeof *listing->sections.items,
	      heavier_first);
	free(spots.items);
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
