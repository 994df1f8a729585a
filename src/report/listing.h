// Functions' source lines or instructions, each with its cost: what `annotate` and the viewer show.
#pragma once

#include "analysis/annotation.h"
#include "report/style.h"

// A warning says why something is missing, or may be wrong; it is NULL if all is well.
struct tk_source_text {
	const char *bytes; // NULL if there is none.
	size_t size;
	const char *warning;
};

struct tk_instruction {
	uint64_t address; // Relative to the same base as the profile's frames.
	uint32_t size;
	uint32_t line; // Of the innermost inlined call; 0 if unknown.
	const char *file;
	const char *text;
};

// One unbroken run of instructions: a function, or a part of one.
struct tk_machine_code {
	const char *function;
	const struct tk_instruction *instructions;
	size_t count; // 0 if there are none.
	const char *warning;
};

// Where text and code come from; see code/source_provider.h. Answers must outlive the listing.
struct tk_source_provider {
	struct tk_source_text (*source)(struct tk_source_provider *provider, tk_library_id library,
					const char *path);
	struct tk_machine_code (*machine_code)(struct tk_source_provider *provider,
					       tk_library_id library, uint64_t address);
};

#define TK_WHOLE_CONTEXT UINT32_MAX

struct tk_listing_options {
	bool assembly;
	uint32_t context; // The rows to show around each that has a cost.
	// If it is NULL, the listing has only the rows that have a cost, and no text.
	struct tk_source_provider *provider;
};

// A source line or an instruction. One row may have no line and no address: it holds the cost whose
// place is unknown.
struct tk_listing_row {
	struct tk_tally cost;
	uint64_t address; // TK_NO_ADDRESS for a source line.
	const char *file; // NULL if unknown.
	uint32_t line;
	const char *text;   // NULL if unknown.
	const char *within; // For an instruction, the function whose code holds it, or NULL.
	bool after_gap;     // It does not directly follow the row before it.
};

struct tk_listing_section {
	uint32_t function;
	struct tk_tally cost;
	TK_ARRAY(struct tk_listing_row) rows;
};

struct tk_listing {
	const struct tk_result *result;
	bool assembly;
	TK_ARRAY(struct tk_listing_section) sections; // The functions with samples, heaviest first.
	TK_ARRAY(const char *) warnings;
	struct tk_arena arena;
};

// `functions` has a flag for each function, as tk_select_functions() gives.
struct tk_listing *tk_listing_create(const struct tk_result *result, const bool *functions,
				     const struct tk_listing_options *options);
void tk_listing_destroy(struct tk_listing *listing);
TK_DEFINE_AUTO(listing, struct tk_listing)

// docs/symbols.md describes both. The text leaves the warnings to the caller.
void tk_report_listing(struct tk_buffer *out, const struct tk_listing *listing,
		       struct tk_style style);
void tk_report_listing_json(struct tk_buffer *out, const struct tk_listing *listing);

// If so, no compiler flag or debug file would give it more lines.
TK_INLINE bool tk_listing_is_managed(const struct tk_listing *listing,
				     const struct tk_listing_section *section)
{
	return tk_function(listing->result->profile, section->function).flags & TK_FUNC_MANAGED;
}
