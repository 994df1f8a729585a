// What the page asks the engine, and what it gets back. src/report/api/ is the other side, over
// HTTP and in WebAssembly alike.
//
// A request holds all that its answer depends on; the engine keeps recent results, so asking for
// other rows of the same view costs little. Times are milliseconds from the profile's start. Costs
// are in the answer's `unit`. Every text may come from a profile, and is never markup.

// ---- The query

export type TransformOption =
  | "focus"
  | "focus-callers"
  | "focus-self"
  | "focus-subtree"
  | "focus-inverted"
  | "focus-category"
  | "innermost"
  | "merge"
  | "merge-node"
  | "drop"
  | "collapse"
  | "collapse-library"
  | "collapse-recursion"
  | "collapse-direct-recursion"
  | "collapse-cycles"
  | "hide-platform"
  | "fold-runtime"
  | "no-inline"
  | "during"
  | "outside";

export type QueryOption =
  | TransformOption
  | "threads"
  | "state"
  | "range"
  | "critical-path"
  | "search"
  | "implementation"
  | "invert"
  | "value"
  | "by"
  | "no-demangle";

/** The command line's options, in order and without "--". A flag's value is "". */
export type Query = readonly (readonly [QueryOption, string])[];

/** The second file exists only in a comparison. */
export type FileIndex = 0 | 1;

/** A function. Those of a profile keep their ids across queries and reloads. */
export type FuncId = number;

/**
 * A path of functions from a root of the tree shown. It keeps its meaning across queries, so
 * selection and expansion survive a new range or search, but not across a reload: the URL holds
 * `NodeDetail.key` instead. A node that a view lacks is ignored, or answered with null.
 */
export type NodeId = number;
/** The parent of all roots. */
export const ROOT: NodeId = 0;

/** A marker of one file. It keeps its id across queries and reloads. */
export type MarkerId = number;

export type State = "running" | "ready" | "blocked" | "idle";
export type ByState<T> = Record<State, T>;

export interface Scope {
  file?: FileIndex;
  query: Query;
}

/** A call tree: of the query, of one wing of a function's butterfly, or of a difference. */
export interface View extends Scope {
  /** With `func`, that function is the one root, and the query's "invert" is ignored. */
  wing?: "callers" | "callees";
  func?: FuncId;
  /**
   * Asks for a difference: `before_file` under `before`, against `file` under `query`. Only
   * `tree`, `heaviest`, `flame`, `functions`, `node`, `locate`, `function` and `command` take it,
   * and not with `wing`. Its functions have ids of their own, and so its nodes do.
   */
  before?: Query;
  /** 0 by default, where `file` defaults to the last. The two may be the same file. */
  before_file?: FileIndex;
  /** Compare amounts, not shares. */
  absolute?: boolean;
}

/** The stretch of time that is drawn, and the number of columns to cut it into (at most 8192). */
export interface Span {
  start_ms: number;
  end_ms: number;
  width: number;
}

/** Rows `first` to `first + count`; `count` is at most 2000. */
export interface Page {
  first: number;
  count: number;
}

// ---- describe

export interface Category {
  name: string;
  /** grey, darkgrey, blue, lightblue, green, lightgreen, orange, purple, yellow, brown, magenta,
   * red, lightred or transparent. */
  color: string;
}

export interface Lifetime {
  start_ms: number;
  end_ms: number;
}

export interface Process extends Lifetime {
  pid: number;
  /** With what tells it apart, as in "cc1 parse.c". */
  name: string;
  /** An index of `processes`. */
  parent: number | null;
  /** "0", "1" or "SIGSEGV"; "" if it lived on, or that is not known. */
  exit: string;
  command: string;
  sampler: string;
}

export interface Thread extends Lifetime {
  name: string;
  earlier_names: string[];
  tid: number;
  /** Indexes of `processes` and `pools`. */
  process: number;
  pool: number | null;
  main: boolean;
  /** It holds time that belongs to no known thread, and does not count as one. */
  placeholder: boolean;
  state_ms: ByState<number>;
  markers: number;
  janks: number;
  /** Has nothing to show, so it starts hidden. */
  quiet: boolean;
}

/** Two threads or more, of one process. */
export interface Pool {
  name: string;
  process: number;
  threads: number[];
}

export interface Counter {
  name: string;
  unit: string;
  process: number;
  /** A running total: its track shows the change per second. */
  cumulative: boolean;
  /** It is the sum of the process's live allocations. */
  heap?: boolean;
}

/** A thread's index is N in the "threads" term `index:N`. */
export interface Profile {
  /** As the user named it. */
  file: string;
  format: string;
  command: string;
  host: string;
  start_unix_ms: number | null;
  duration_ms: number;
  /** 0 if unknown. */
  interval_ms: number;
  /** The file has no times: there is no timeline, stack chart or range. */
  timeless: boolean;
  complete: boolean;
  has_managed: boolean;
  /** It says what its threads waited on. */
  has_waits: boolean;
  deadlocks: Deadlock[];
  /** The count that `tokay record` and `tokay info` print. */
  samples: number;
  /** Samples of every value and state, and waits: what `quality` counts are shares of. */
  stacks: number;
  markers: number;
  /** As `tokay info` counts them: without the placeholders. */
  thread_count: number;
  process_count: number;
  state_ms: ByState<number>;
  /** Samples for each second of running; 0 if unknown. */
  rate_hz: number;
  /** The sentences of `tokay info` on a low rate, and on frames without names. */
  rate_note: string | null;
  unnamed_note: string | null;
  quality: {
    lost: number;
    lost_markers: number;
    lost_waits: number;
    truncated: number;
    unnamed: number;
  };
  warnings: string[];
  /** `states` are those that a query with no "state" takes: running, unless it has only waits. */
  values: { name: string; unit: string; states: State[]; heap?: boolean }[];
  default_value: number;
  /** What every `category` indexes. In a difference, that is file 1's. */
  categories: Category[];
  processes: Process[];
  threads: Thread[];
  pools: Pool[];
  counters: Counter[];
}

export interface Description {
  version: string;
  profiles: [Profile] | [Profile, Profile];
  /** The options that `tokay view` was given: the first state, unless the URL has one. A range
   * is START:END in bare milliseconds, where an open side is empty; states are a list. */
  query: Query;
  /** For each file, the threads that its "threads" takes; null without one. */
  threads: (number[] | null)[];
  /** A file is still being recorded: ask `poll` about once a second. */
  live: boolean;
  generation: number;
}

/**
 * The server reads a growing file again during `poll`, and at no other time. `generation` then
 * rises, and every earlier answer is out of date: ask `describe` again.
 *
 * A NodeId, and the FuncId of a profile's own function, keep their meaning. Thread indexes and
 * MarkerIds may not: find a thread again by its pid and tid. When a flight recorder drops its
 * oldest part, time 0 moves later by the rise in `start_unix_ms`.
 */
export interface Poll {
  generation: number;
  live: boolean;
}

/**
 * A POST to `api/export`, which only the server has. The answer is not JSON, but the page that
 * `tokay export --to html` writes.
 */
export interface ExportRequest {
  file?: FileIndex;
  /** Comes back as the content of the page's <meta name="tokay-view">. */
  view?: string;
}

// ---- track_totals, match_threads, heat_map

export interface TrackTotalsRequest extends Scope {
  /** The threads of each track. The query's own "threads" is ignored. */
  tracks: readonly (readonly number[])[];
}

/** For each track, the sums of what `tokay threads` prints under the same query. */
export interface TrackTotals {
  state_ms: ByState<number>[];
}

/** Column N starts at `start_ms + N * column_ms`; its rows are equal parts of it, in order. */
export interface HeatMapRequest extends Scope {
  /** The query's own "range" is ignored. */
  start_ms: number;
  end_ms: number;
  /** The most columns that there is room for. */
  width: number;
  /** At most 200. */
  rows: number;
  /** By default 1000, or the nearest round time that gives from 20 to `width` columns. */
  column_ms?: number;
}

export interface HeatMap {
  unit: string;
  ms_per_unit: number;
  /** The request's, rounded down to a multiple of `column_ms`. */
  start_ms: number;
  column_ms: number;
  columns: number;
  rows: number;
  /** Column by column. Each is the total of the query with that cell as its range. */
  cells: number[];
  max: number;
}

// ---- tracks, counters, moment

/** One byte for each column, in base64; "" if all are 0. See `decodeStrip`. */
export type Strip = string;

export interface TracksRequest extends View, Span {
  /** The threads of each visible track. The query's own "threads" and "range" are ignored. */
  tracks: readonly (readonly number[])[];
  node?: NodeId;
}

/** Markers that start within 3 columns are one mark, named by the longest. Marks may overlap. */
export interface Mark {
  start: number;
  end: number;
  marker: MarkerId;
  count: number;
  category: number;
}

/** By category, to be stacked. Categories that never appear are left out. */
export type Layers = { category: number; strip: Strip }[];

/** What is there at all is at least 1 in its strip, so nothing brief disappears. */
export interface Track {
  /** The number of busy CPUs that 255 stands for: 1 for a thread, the peak for a pool. */
  scale: number;
  /** Running time; where the file has it, CPU time. */
  activity: Layers;
  /** Each state's share of the column, over the track's threads; 255 is all of it. */
  states: ByState<Strip>;
  /** The samples in the query's states that its search and transforms keep; null if it has none. */
  matched: Layers | null;
  /** Of those, the samples of `node`, or else those that have `func`; null if given neither. */
  selected: Layers | null;
  /** In columns. `marks` holds every marker but jank. */
  marks: Mark[];
  janks: Mark[];
}

export interface CountersRequest extends Span {
  file?: FileIndex;
  counters: readonly number[];
}

export interface CounterTrack {
  /** Each column's highest level, or its mean rate per second; null where there is no reading. */
  values: (number | null)[];
  min: number;
  max: number;
}

export interface MomentRequest extends Scope {
  threads: readonly number[];
  time_ms: number;
  /** How far to look for a sample; half a column or so. A running one is preferred. */
  within_ms: number;
}

export interface Frame {
  func: FuncId;
  name: string;
  /** "" if it has none. */
  library: string;
  category: number;
  inlined: boolean;
}

/** The innermost 50 frames at most, innermost first, of `depth` in all. */
export interface Stack {
  frames: Frame[];
  depth: number;
}

/** A wait's lifetime is the whole wait, however many samples hold it. */
export interface Moment extends Lifetime {
  thread: number;
  state: State;
  /** After the transforms; as recorded if they drop the sample. */
  stack: Stack;
  /** What it waited on, if that is known. */
  wait: Wait | null;
  /** Its path in the query's tree, once its thread and state are selected; null if dropped. */
  node: NodeId | null;
}

// ---- tree, heaviest, flame, functions

export interface Totals {
  total: number;
  /** What percentages are shares of. It is `total`, unless gains and losses cancel in that. */
  percent_base: number;
  /** The whole count of samples behind `total`; 0 if the file does not say. */
  samples: number;
  /** Of a total from sampled allocations: half the width of its 95% confidence interval. */
  error_margin?: number;
  unit: string;
  /** The time that 1 of `unit` stands for; 0 if it is not a time. */
  ms_per_unit: number;
  /** What the same query finds in each state that it leaves out; 0 for the others. */
  left_out_ms: ByState<number>;
  /** Names the option that left nothing, without a capital or a full stop; else null. */
  why_empty: string | null;
  /** In a difference: the earlier side's, where the fields above are the later side's. */
  before_total?: number;
  before_samples?: number;
  before_ms_per_unit?: number;
  before_left_out_ms?: ByState<number>;
}

/** In a difference, `total` and `self` are file 1's, and this stands beside them. */
export interface Change {
  before_total: number;
  before_self: number;
  /** After less before: percentage points of each file's total, or amounts if `absolute`. */
  total: number;
  self: number;
  /** Beyond sampling noise: the total of a node, the self cost of a function. */
  significant: boolean;
}

export interface Cost {
  total: number;
  self: number;
  change?: Change;
}

/** Steps apply in order, to a closed tree. "reveal" opens a node's ancestors. */
export type Step = readonly ["open" | "close" | "open-all" | "reveal", NodeId];

export interface TreeRequest extends View, Page {
  /** Before the steps, opens the heaviest path this far, or on to the search's match. */
  levels?: number;
  steps: readonly Step[];
  /** Asks for this node's row, as `found`. */
  find?: NodeId;
}

/** Siblings come heaviest first; in a difference, most changed first. */
export interface TreeRow extends Frame, Cost {
  node: NodeId;
  parent: NodeId;
  depth: number;
  /** Null for a leaf. */
  open: boolean | null;
  /** For aria-posinset (from 1) and aria-setsize. */
  position: number;
  siblings: number;
}

export interface Tree extends Totals {
  row_count: number;
  rows: TreeRow[];
  found: number | null;
  /** The row of the first node on the heaviest path that the search matches. */
  match: number | null;
  /** "open-all" stopped at the limit on rows, and left some nodes closed. */
  cut: boolean;
}

export interface HeaviestRequest extends View {
  /**
   * Follows the heaviest child from this node, for at most `levels`, while that outweighs self. In
   * a plain difference, it goes towards the node whose self cost has changed the most.
   */
  node: NodeId;
  levels?: number;
}

/** `first` and `count` are depths. Inverting the query inverts the graph. */
export interface FlameRequest extends View, Page {
  /** Boxes under one of these columns wide are left out. */
  width: number;
  /** Zoom: this node and its ancestors fill the width. */
  node?: NodeId;
}

/** Siblings come in order of name. In a difference, widths are the mean of the two shares. */
export interface FlameBox extends Cost {
  node: NodeId;
  parent: NodeId;
  depth: number;
  /** From 0 to 1. */
  start: number;
  end: number;
  /** Indexes `frames`. */
  frame: number;
}

export interface Flame extends Totals {
  /** The depths that have a box at this zoom. */
  row_count: number;
  frames: Frame[];
  boxes: FlameBox[];
}

export interface FunctionsRequest extends View, Page {
  /** In a difference, by the size of that cost's change. */
  sort: "self" | "total" | "name";
  find?: FuncId;
}

export interface Functions extends Totals {
  row_count: number;
  rows: (Frame & Cost)[];
  found: number | null;
}

// ---- node, overview, locate, function, command

/** A root that "by" added. It is no function, so no transform takes it. */
export interface Group {
  /** Of a thread, a pool or a process. In a difference, those of the later side. */
  threads?: number[];
  state?: State;
}

/** `total` and `self` are those of all the function's nodes in the view. */
export interface FunctionDetail extends Frame, Cost {
  group: Group | null;
  file: string;
  line: number;
  /** In a difference: its id in file 1, or null if that lacks it. */
  later?: FuncId | null;
  /** F for "focus", "merge" and the rest. */
  selector: string;
  /** L for "collapse-library"; "" if it has none. */
  library_selector: string;
  /** Its cost in all threads at all times, untransformed, and what that is a share of. */
  whole: { total: number; self: number; of: number };
}

export interface CategoryCost extends Cost {
  category: number;
}

export interface Overview extends Totals {
  categories: CategoryCost[];
  /** The `count` functions with the most self cost. */
  hottest: (Frame & { self: number })[];
}

export interface NodeDetail extends Cost {
  depth: number;
  parent: NodeId;
  /** For the URL; `locate` turns it back. */
  key: string;
  /** PATH for "focus-subtree" and "merge-node", or for "focus-inverted" if inverted. */
  path: string;
  /** `total` and `self` here are the function's in this view. */
  function: FunctionDetail;
  /** By the category of each sample's innermost frame, heaviest first. Empty in a difference. */
  categories: CategoryCost[];
  /** The node's time in every state, whichever the query selects. */
  state_ms: ByState<number>;
}

// ---- stack_chart

/** Rows run through the threads one after another: a title row, then one for each depth. */
export interface StackChartRequest extends Scope, Span, Page {}

export interface StackLane {
  thread: number;
  /** Of its title; depth D is in row `row + 1 + D`. */
  row: number;
  depths: number;
  /** Several samples share a column, and one stands for them: times are within 3 columns. */
  coarse: boolean;
}

export interface StackBox extends Lifetime {
  row: number;
  /** Indexes `frames`. */
  frame: number;
  /** In the query's plain tree: the chart ignores "invert". */
  node: NodeId;
}

export interface StackChart {
  /** Follows the query, not the span, so that zooming moves no row. */
  row_count: number;
  /** Those that touch the page. */
  lanes: StackLane[];
  frames: Frame[];
  boxes: StackBox[];
}

// ---- marker_chart, marker_table, marker

/** Of the query, markers heed "threads", "range", "during" and "outside". */
export interface MarkerScope extends Scope {
  /** Only the markers with exactly this name. */
  name?: string;
  /** Comma-separated `text`, `key:text` or `-key:text`; keys are name, cat, thread or a field's. */
  search?: string;
}

export interface MarkerChartRequest extends MarkerScope, Span, Page {
  /** Asks for this marker's `flows`. */
  marker?: MarkerId;
}

/** Markers that start within 3 columns are one box, named by the longest. */
export interface MarkerBox {
  start_ms: number;
  /** Null for a lone instant. */
  end_ms: number | null;
  marker: MarkerId;
  count: number;
  /** "" if the box is too narrow for any. */
  text: string;
  has_flow: boolean;
}

/** A category's title, then for each name as many rows as its markers overlap. */
export interface MarkerRow {
  kind: "category" | "name" | "more";
  name: string;
  category: number;
  jank: boolean;
  boxes: MarkerBox[];
}

export interface FlowStep {
  marker: MarkerId;
  name: string;
  thread: number;
  start_ms: number;
  end_ms: number | null;
}

export interface MarkerChart {
  row_count: number;
  marker_count: number;
  /** The row of the request's `marker`. */
  found: number | null;
  rows: MarkerRow[];
  /** Each in order of time. `row` is null for a step that the chart does not hold. */
  flows: (FlowStep & { row: number | null })[][];
}

export interface MarkerTableRequest extends MarkerScope, Page {
  sort: "start" | "duration" | "name";
  find?: MarkerId;
}

export interface Marker extends FlowStep {
  category: number;
  /** A slow turn of an event loop, and not just a marker of that name. */
  jank: boolean;
  text: string;
}

export interface MarkerTable {
  row_count: number;
  rows: Marker[];
  found: number | null;
}

export type Field =
  | { key: string; type: "text" | "url" | "path" | "flow"; value: string }
  | { key: string; type: "integer" | "number" | "bytes" | "duration_ms"; value: number };

export interface MarkerDetail extends Marker {
  fields: Field[];
  stack: Stack | null;
  /** The 200 steps nearest to it, at most, of each flow. */
  flows: FlowStep[][];
}

// ---- marker_stats

/**
 * The markers longer than `from_ms` and no longer than `to_ms`. The edges are round, and evenly
 * spaced on a logarithmic scale. A first bucket from 0 also holds those that took no time.
 */
export interface Bucket {
  from_ms: number;
  to_ms: number;
  count: number;
  /** The markers in this bucket and all later ones. */
  count_from: number;
  /** Values for "during": this bucket alone; it and all later ones; all earlier ones. */
  only: string;
  slow: string;
  fast: string;
}

/** The times are of the markers that have a duration, and null if none has. */
export interface MarkerStats {
  name: string;
  category: number;
  jank: boolean;
  count: number;
  intervals: number;
  total_ms: number | null;
  min_ms: number | null;
  median_ms: number | null;
  p90_ms: number | null;
  p99_ms: number | null;
  max_ms: number | null;
  /** At most 40, with no gaps between them. */
  buckets: Bucket[];
}

/** The largest total first. */
export interface MarkerStatsList {
  row_count: number;
  marker_count: number;
  rows: MarkerStats[];
}

// ---- waits, wait, critical_path

/** Names a wait, by a moment in it. */
export interface WaitPlace {
  thread: number;
  time_ms: number;
}

export type WaitOutcome = "ended" | "timed_out" | "unfinished";

export interface Wait extends Lifetime {
  place: WaitPlace;
  /** Above 1 for a series of short waits; 0 if it was seen only by polling. */
  count: number;
  kind: string;
  object: string;
  outcome: WaitOutcome;
  /** Who ended it or, if it is unfinished, who it waits for. Null if that is not known. */
  waker: {
    thread: number;
    function: string | null;
    stack: Stack;
    /** The waker's own longest wait meanwhile, unless that is a small part of the time. */
    wait: WaitPlace | null;
  } | null;
}

/** The threads of one name, in one function. `thread` has the most time among them. */
export interface WaitParty {
  thread: number;
  thread_count: number;
  /** The innermost that is not platform code. */
  function: string | null;
  total_ms: number;
  /** The heaviest; empty but in `Waits.detail`. */
  stack: Stack;
}

/** A row of `tokay waits`. */
export interface WaitObject {
  /** Its root under "by" "wait". */
  func: FuncId;
  kind: string;
  name: string;
  /** Most of its time is idle, and not blocked. */
  idle: boolean;
  total_ms: number;
  count: number;
  /** There may have been more waits than `count`. */
  polled: boolean;
  median_ms: number;
  p99_ms: number;
  /** The first of `waiter_count` and `waker_count`; in `Waits.detail`, the first eight. */
  waiters: WaitParty[];
  wakers: WaitParty[];
  waiter_count: number;
  waker_count: number;
  without_waker_ms: Record<WaitOutcome, number>;
  longest: WaitPlace | null;
}

/** The most time first, but those that are mostly idle last. */
export interface Waits extends Totals {
  row_count: number;
  rows: WaitObject[];
  /** The row of the request's `find`, or else the first. Null if there is none. */
  found: number | null;
  detail: WaitObject | null;
}

/** Each thread of the cycle waits for the next. */
export interface Deadlock {
  start_ms: number;
  cycle: { thread: string; tid: number; function: string | null; kind: string; object: string }[];
}

/** In columns. */
export interface PathRun {
  thread: number;
  start: number;
  end: number;
}

export interface CriticalPath {
  /** Wherever a thread is on the path, in any state. */
  runs: PathRun[];
  /** The thread with most of each column, in order of time. */
  leaders: PathRun[];
}

// ---- explain

/** One of the findings of `tokay explain`, which come most important first. */
export interface Finding {
  kind:
    "hot_code" | "wait" | "jank" | "memory" | "starved_pool" | "idle_pool" | "ready" | "deadlock";
  /** "Hot code", "Wait" and so on. */
  title: string;
  /** One or two sentences, which hold the figure. */
  text: string;
  /** The command line that shows it. */
  command: string;
  /** That command's report. */
  report: "tree" | "threads" | "counters";
  /** That command's options, spelt as in `Description.query`. */
  query: Query;
  /** The threads that its "threads" takes; null without one. */
  threads: number[] | null;
  /** What it is about. The times are those of a jank, or of the growth of memory. */
  func: FuncId | null;
  thread: number | null;
  process: number | null;
  start_ms: number | null;
  end_ms: number | null;
}

/** Of the query, it heeds "threads", "range", "during" and "outside". */
export interface Explanation {
  findings: Finding[];
  /** That nothing stands out, or what the profile cannot show. */
  note: string | null;
}

// ---- source, assembly

export interface ListingRequest extends Scope, Page {
  func: FuncId;
}

export interface Listing<Row> extends Totals {
  /** The source file, or the library. */
  path: string;
  /** Why text is missing or may be wrong. Without text, the rows are only those with a cost. */
  problem: string | null;
  row_count: number;
  /** The row to open on. */
  hottest: number;
  rows: Row[];
}

export interface SourceRow extends Cost {
  /** 0 holds the cost that has no line. */
  line: number;
  text: string;
  /** "" unless the line is in another file than the listing's `path`. */
  file: string;
}

export interface AssemblyRow extends Cost {
  /** Hexadecimal; "" holds the cost that has no address. */
  address: string;
  text: string;
  /** Its source line; 0 if unknown. */
  line: number;
}

// ---- Requests

/** Each endpoint's request, and its answer. */
export interface Endpoints {
  describe: [Record<string, never>, Description];
  poll: [Record<string, never>, Poll];
  tracks: [TracksRequest, { tracks: Track[] }];
  track_totals: [TrackTotalsRequest, TrackTotals];
  /** The threads that --threads FILTER takes. A half-typed filter takes none. */
  match_threads: [{ file?: FileIndex; filter: string }, { threads: number[] }];
  heat_map: [HeatMapRequest, HeatMap];
  counters: [CountersRequest, { counters: CounterTrack[] }];
  moment: [MomentRequest, Moment | null];
  tree: [TreeRequest, Tree];
  heaviest: [HeaviestRequest, { node: NodeId }];
  flame: [FlameRequest, Flame];
  functions: [FunctionsRequest, Functions];
  node: [View & { node: NodeId }, NodeDetail | null];
  overview: [Scope & { count: number }, Overview];
  /** Given a function: its heaviest node or, in an inverted tree, its root if it has one. */
  locate: [View & ({ key: string } | { func: FuncId } | { name: string }), { node: NodeId | null }];
  function: [View & { func: FuncId }, FunctionDetail];
  /** With `view`, the command is `tokay waits`. */
  command: [View & { view?: "waits" }, { command: string }];
  stack_chart: [StackChartRequest, StackChart];
  marker_chart: [MarkerChartRequest, MarkerChart];
  marker_table: [MarkerTableRequest, MarkerTable];
  marker: [{ file?: FileIndex; marker: MarkerId }, MarkerDetail];
  marker_stats: [MarkerScope & Page, MarkerStatsList];
  waits: [Scope & Page & { find?: FuncId }, Waits];
  wait: [{ file?: FileIndex; threads: readonly number[]; time_ms: number }, Wait | null];
  critical_path: [Scope & Span, CriticalPath];
  explain: [Scope, Explanation];
  source: [ListingRequest, Listing<SourceRow>];
  assembly: [ListingRequest, Listing<AssemblyRow>];
}

export type Endpoint = keyof Endpoints;
export type RequestOf<E extends Endpoint> = Endpoints[E][0];
export type AnswerOf<E extends Endpoint> = Endpoints[E][1];

/** What a refused request gets, with a status of 400 or above. */
export interface Refusal {
  error: string;
}

/** Carries an encoded request to the engine: a POST to `api/ENDPOINT`, or wasm.ts. */
export type Transport = (
  endpoint: Endpoint,
  body: string,
) => Promise<{ status: number; json: string }>;

/**
 * A request as a form. A query's options become `query.NAME` or `before.NAME`; a list is joined by
 * commas, and a list of lists by semicolons too.
 */
export function encodeRequest<E extends Endpoint>(request: RequestOf<E>): string {
  const form = new URLSearchParams();
  for (const [name, value] of Object.entries(request) as [string, unknown][]) {
    if (value === undefined) continue;
    if (name === "query" || name === "before") {
      form.append(name, "");
      for (const [option, text] of value as Query) form.append(`${name}.${option}`, text);
    } else if (Array.isArray(value)) {
      form.append(name, value.join(Array.isArray(value[0]) ? ";" : ","));
    } else {
      form.append(name, (value as string | number | boolean).toString());
    }
  }
  return form.toString();
}

export function decodeStrip(strip: Strip, width: number): Uint8Array {
  const bytes = new Uint8Array(width);
  const text = atob(strip);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}
