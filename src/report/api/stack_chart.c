// The rows of the stack chart that are on the screen.
#include "analysis/timeline/stack_chart.h"

#include "analysis/memory/values.h"
#include "report/api/shapes.h"

static void destroy_chart(void *chart)
{
	tk_stack_chart_destroy(chart);
}

static const struct tk_stack_chart *chart_of(struct tk_view *view)
{
	TK_AUTO(buffer) struct tk_buffer key = {0};
	struct tk_stack_chart *chart = tk_cache_get(&view->stack_chart, &key);
	if (!chart) {
		chart = tk_stack_chart_create(view->file->timeline, view->result,
					      tk_view_depths(view));
		tk_cache_put(&view->stack_chart, &key, chart, destroy_chart, 1);
	}
	return chart;
}

// A page's boxes, which are written apart from its lanes.
struct page {
	struct tk_view *view;
	const struct tk_request *request;
	struct tk_json boxes;
	struct tk_map *frames;
};

// Returns whether several samples had to share a column.
static bool put_boxes(struct page *page, const struct tk_stack_chart *chart,
		      struct tk_stack_lane lane)
{
	uint64_t top = lane.row + 1, first = page->request->first,
		 end = first + page->request->count;
	tk_stack_boxes boxes = {0};
	bool coarse = tk_stack_chart_boxes(
		chart, &page->view->api->paths, lane.thread, page->request->axis,
		(uint32_t)(TK_MAX(first, top) - top), (uint32_t)(TK_MAX(end, top) - top), &boxes);
	struct tk_json *json = &page->boxes;
	for (const struct tk_stack_box *box = boxes.items; boxes.count--; box++) {
		tk_json_object(json, NULL);
		tk_api_put_lifetime(json, box->span.start_ns, box->span.end_ns);
		tk_json_integer(json, "row", (int64_t)(top + box->depth));
		tk_json_integer(
			json, "frame",
			tk_api_frame_index(page->frames, tk_shown_of_row(chart->result, box->row)));
		tk_json_integer(json, "node", box->path);
		tk_json_end_object(json);
	}
	free(boxes.items);
	return coarse;
}

struct tokay_error *tk_api_stack_chart(struct tk_api *api, const struct tk_request *request,
				       struct tk_json *json)
{
	struct tk_request of_time = *request;
	of_time.query.value =
		tk_unless_stream_value(api->files[request->file].profile, request->query.value);
	struct tk_view *view;
	TK_TRY(tk_view_open_plain(api, &of_time, &view));
	const struct tk_stack_chart *chart = chart_of(view);
	TK_AUTO(buffer) struct tk_buffer boxes = {0};
	TK_AUTO(map) struct tk_map frames = {0};
	struct page page = {view, request, {.out = &boxes}, &frames};

	tk_json_object(json, NULL);
	tk_json_integer(json, "row_count", (int64_t)chart->row_count);
	tk_json_array(json, "lanes");
	for (size_t i = 0; i < chart->lanes.count; i++) {
		struct tk_stack_lane lane = chart->lanes.items[i];
		if (lane.row + lane.depths < request->first ||
		    lane.row >= (uint64_t)request->first + request->count)
			continue;
		tk_json_object(json, NULL);
		tk_json_integer(json, "thread", lane.thread);
		tk_json_integer(json, "row", (int64_t)lane.row);
		tk_json_integer(json, "depths", lane.depths);
		tk_json_bool(json, "coarse", put_boxes(&page, chart, lane));
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
	tk_json_array(json, "boxes");
	tk_buffer_put(json->out, boxes.data, boxes.size);
	tk_json_end_array(json);
	tk_api_put_frames(json, view, &frames);
	tk_json_end_object(json);
	return NULL;
}
