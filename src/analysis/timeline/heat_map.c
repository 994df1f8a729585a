// A heat map of a query's weight.
#include "analysis/timeline/heat_map.h"

#include "analysis/pieces.h"
#include "base/bits.h"

enum {
	NS_PER_SECOND = 1000000000,
	FEWEST_COLUMNS = 20,
	SHORTEST_COLUMN_NS = 1000000,
};

static struct tk_heat_grid grid_of(struct tk_span span, int64_t column_ns, uint32_t rows)
{
	int64_t start_ns = span.start_ns - (span.start_ns % column_ns + column_ns) % column_ns;
	int64_t columns = (span.end_ns - start_ns + column_ns - 1) / column_ns;
	return (struct tk_heat_grid){start_ns, column_ns,
				     (uint32_t)TK_MIN(columns, (int64_t)UINT32_MAX), rows};
}

// The next of 1, 2, 5, 10, 20, 50 and so on.
static int64_t next_round(int64_t number)
{
	int64_t digit = number;
	while (digit >= 10)
		digit /= 10;
	return digit == 2 ? number / 2 * 5 : number * 2;
}

struct tk_heat_grid tk_heat_grid_for(struct tk_span span, int64_t column_ns, uint32_t most_columns,
				     uint32_t rows)
{
	int64_t length_ns = span.end_ns - span.start_ns;
	if (!column_ns) {
		column_ns = SHORTEST_COLUMN_NS;
		while (column_ns < NS_PER_SECOND &&
		       next_round(column_ns) * FEWEST_COLUMNS <= length_ns)
			column_ns = next_round(column_ns);
		while (column_ns < length_ns &&
		       grid_of(span, column_ns, rows).columns > most_columns)
			column_ns = next_round(column_ns);
	}
	struct tk_heat_grid grid = grid_of(span, column_ns, rows);
	grid.columns = TK_MIN(grid.columns, most_columns);
	return grid;
}

// A long wait is noted at the two ends of the cells that it covers whole, so that its cost does not
// follow its length.
struct wait_edge {
	double rate; // The change here in the weight for each nanosecond.
	int32_t waits;
};

struct heat {
	struct tk_heat_grid grid;
	const uint64_t *kept_stacks; // NULL for all.
	double *cells;
	struct wait_edge *edges;
	// Samples come in order of time, so most are in the same cell as the last.
	size_t cell;
	struct tk_span cell_span;
};

static int64_t cell_start_ns(struct tk_heat_grid grid, size_t cell)
{
	int64_t column = (int64_t)(cell / grid.rows), row = (int64_t)(cell % grid.rows);
	return grid.start_ns + column * grid.column_ns + grid.column_ns / grid.rows * row +
	       (grid.column_ns % grid.rows * row + grid.rows - 1) / grid.rows;
}

// The time must be in the grid.
static size_t cell_at(struct tk_heat_grid grid, int64_t time_ns)
{
	int64_t column = (time_ns - grid.start_ns) / grid.column_ns;
	int64_t into_ns = (time_ns - grid.start_ns) % grid.column_ns;
	size_t cell = (size_t)column * grid.rows +
		      (size_t)((double)into_ns / (double)grid.column_ns * grid.rows);
	// The division may have rounded across an edge.
	if (cell_start_ns(grid, cell) > time_ns)
		return cell - 1;
	return cell + (cell_start_ns(grid, cell + 1) <= time_ns);
}

// Returns the first of the piece's cells, or SIZE_MAX if it is outside the grid.
static size_t spread(struct heat *heat, int64_t start_ns, int64_t duration_ns, double weight)
{
	struct tk_heat_grid grid = heat->grid;
	duration_ns = TK_MAX(duration_ns, (int64_t)1);
	int64_t from_ns = TK_MAX(start_ns, grid.start_ns);
	int64_t to_ns =
		TK_MIN(start_ns + duration_ns, grid.start_ns + grid.columns * grid.column_ns);
	if (from_ns >= to_ns)
		return SIZE_MAX;
	double rate = weight / (double)duration_ns;
	size_t first = cell_at(grid, from_ns);
	int64_t first_end_ns = cell_start_ns(grid, first + 1);
	heat->cells[first] += rate * (double)(TK_MIN(to_ns, first_end_ns) - from_ns);
	if (to_ns <= first_end_ns)
		return first;
	size_t last = cell_at(grid, to_ns - 1);
	heat->cells[last] += rate * (double)(to_ns - cell_start_ns(grid, last));
	heat->edges[first + 1].rate += rate;
	heat->edges[first + 1].waits++;
	heat->edges[last].rate -= rate;
	heat->edges[last].waits--;
	return first;
}

static void add_to_other_cell(struct heat *heat, int64_t start_ns, int64_t duration_ns,
			      double weight)
{
	size_t cell = heat->cell + 1;
	if (heat->cell != SIZE_MAX && cell < (size_t)heat->grid.columns * heat->grid.rows) {
		struct tk_span next = {heat->cell_span.end_ns, cell_start_ns(heat->grid, cell + 1)};
		if (start_ns >= next.start_ns && start_ns + duration_ns < next.end_ns) {
			heat->cells[heat->cell = cell] += weight;
			heat->cell_span = next;
			return;
		}
	}
	cell = spread(heat, start_ns, duration_ns, weight);
	if (cell == SIZE_MAX)
		return;
	heat->cell = cell;
	heat->cell_span = (struct tk_span){cell_start_ns(heat->grid, cell),
					   cell_start_ns(heat->grid, cell + 1)};
}

TK_INLINE void add_to_cell(void *context, const struct tk_piece *piece)
{
	struct heat *heat = context;
	struct tk_sample sample = piece->sample;
	if (sample.stack.i == TK_NONE)
		return;
	// Whether a search keeps a sample is unpredictable, so this has no branch on it.
	double weight = piece->weight *
			(!heat->kept_stacks || tk_bits_have(heat->kept_stacks, sample.stack.i));
	if (TK_LIKELY(sample.start_ns >= heat->cell_span.start_ns &&
		      sample.start_ns + sample.duration_ns < heat->cell_span.end_ns))
		heat->cells[heat->cell] += weight;
	else if (weight)
		add_to_other_cell(heat, sample.start_ns, sample.duration_ns, weight);
}

double *tk_heat_map(const struct tk_selection *selection, const struct tk_result *result,
		    struct tk_heat_grid grid)
{
	size_t count = (size_t)grid.columns * grid.rows;
	TK_AUTO(free) struct wait_edge *edges = TK_NEW(struct wait_edge, count);
	struct heat heat = {.grid = grid,
			    .kept_stacks = result ? tk_result_kept_stacks(result) : NULL,
			    .cells = TK_NEW(double, count),
			    .edges = edges,
			    .cell = SIZE_MAX};
	for (uint32_t thread = 0; thread < selection->profile->threads.count; thread++)
		tk_pieces_visit(tk_selection_pieces(selection, thread), add_to_cell, &heat);

	struct wait_edge open = {0};
	for (size_t cell = 0; cell < count; cell++) {
		open.waits += edges[cell].waits;
		// Counting the waits keeps rounding from leaving a trace where there is none.
		open.rate = open.waits ? open.rate + edges[cell].rate : 0;
		if (open.waits)
			heat.cells[cell] += open.rate * (double)(cell_start_ns(grid, cell + 1) -
								 cell_start_ns(grid, cell));
	}
	return heat.cells;
}
