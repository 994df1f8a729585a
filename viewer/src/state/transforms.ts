// The transforms: their keys, their words in menus and breadcrumbs, and their arguments.

import type { FunctionDetail, TransformOption } from "../protocol";
import type { Transform } from "./view";

/** What a transform is applied to. `path` is null for a function that is no node. */
export interface Subject {
  func: FunctionDetail;
  category: string;
  path: string | null;
  inverted: boolean;
}

export interface TransformKind {
  option: TransformOption;
  key: string;
  label: string;
  hint: string;
  /** Menus draw a line between groups. */
  group: number;
  /** Null where it does not apply. A kind without this needs no subject. */
  argument?: (subject: Subject) => string | null;
}

const func = (subject: Subject) => subject.func.selector;
const plainPath = (subject: Subject) => (subject.inverted ? null : subject.path);

// prettier-ignore
export const TRANSFORM_KINDS: readonly TransformKind[] = [
  { group: 0, key: "f", option: "focus", label: "Focus on function", argument: func,
    hint: "What it calls, however it was reached" },
  { group: 0, key: "a", option: "focus-callers", label: "Focus on callers", argument: func,
    hint: "How it is reached" },
  { group: 0, key: "S", option: "focus-self", label: "Focus on self time", argument: func,
    hint: "Only the samples that end in it" },
  { group: 0, key: "O", option: "innermost", label: "Focus on own code", argument: func,
    hint: "Only it, and the system code that it calls" },
  { group: 0, key: "F", option: "focus-subtree", label: "Focus on subtree", argument: plainPath,
    hint: "Only this node, and what it calls" },
  { group: 0, key: "F", option: "focus-inverted", label: "Focus on inverted subtree",
    argument: (subject) => (subject.inverted ? subject.path : null),
    hint: "Only the samples that end in this path" },
  { group: 0, key: "g", option: "focus-category", label: "Focus on category",
    argument: (subject) => subject.category, hint: "Only the frames of its category" },
  { group: 1, key: "m", option: "merge", label: "Merge function", argument: func,
    hint: "Remove it everywhere; its callers take its cost" },
  { group: 1, key: "M", option: "merge-node", label: "Merge this node only", argument: plainPath,
    hint: "Remove it here; its caller takes its cost" },
  { group: 1, key: "d", option: "drop", label: "Drop samples with function", argument: func,
    hint: "Leave out every sample that has it" },
  { group: 2, key: "c", option: "collapse", label: "Collapse function", argument: func,
    hint: "Charge all that it calls to it" },
  { group: 2, key: "C", option: "collapse-library", label: "Collapse library",
    argument: (subject) => subject.func.library_selector || null,
    hint: "A run of frames in its library becomes one" },
  { group: 2, key: "r", option: "collapse-recursion", label: "Collapse recursion", argument: func,
    hint: "From its outermost call to its innermost becomes one" },
  { group: 2, key: "R", option: "collapse-direct-recursion", label: "Collapse direct recursion",
    argument: func, hint: "Its calls to itself become one" },
  { group: 2, key: "o", option: "collapse-cycles", label: "Collapse all cycles",
    hint: "Any sequence repeated back to back becomes one" },
  { group: 2, key: "p", option: "hide-platform", label: "Hide platform frames",
    hint: "A run of system or runtime frames becomes one" },
  { group: 2, key: "P", option: "fold-runtime", label: "Fold the runtime",
    hint: "Managed functions take the cost of their interpreter" },
  { group: 2, key: "l", option: "no-inline", label: "Hide inlined frames",
    hint: "Their callers take their cost" },
];

const CRUMB_VERBS: Record<TransformOption, string> = {
  focus: "Focus",
  "focus-callers": "Focus",
  "focus-self": "Self",
  "focus-subtree": "Subtree",
  "focus-inverted": "Inverted subtree",
  "focus-category": "Category",
  merge: "Merge",
  "merge-node": "Merge node",
  drop: "Drop",
  collapse: "Collapse",
  "collapse-library": "Collapse library",
  "collapse-recursion": "Collapse recursion",
  "collapse-direct-recursion": "Collapse direct recursion",
  "collapse-cycles": "Collapse cycles",
  "hide-platform": "Hide platform",
  "fold-runtime": "Fold runtime",
  "no-inline": "Hide inlined",
  innermost: "Own code",
  during: "During",
  outside: "Outside",
};

export function isTransform(option: string): option is TransformOption {
  return Object.hasOwn(CRUMB_VERBS, option);
}

export function limitsMarkers([option]: Transform): boolean {
  return option === "during" || option === "outside";
}

/** Null if the kind does not apply to the subject. */
export function transformOf(kind: TransformKind, subject: Subject | null): Transform | null {
  if (!kind.argument) return [kind.option, ""];
  const argument = subject && !subject.func.group ? kind.argument(subject) : null;
  return argument === null ? null : [kind.option, argument];
}

/** A transform without an argument is a switch: giving it again takes it away. */
export function withTransform(transforms: readonly Transform[], added: Transform): Transform[] {
  const others = transforms.filter(([option]) => option !== added[0]);
  return added[1] === "" && others.length < transforms.length ? others : [...transforms, added];
}

/** The last name of a PATH, without its escapes. */
function lastName(path: string): string {
  let name = "";
  for (let i = 0; i < path.length; i++) {
    if (path[i] === ";") name = "";
    else name += path.charAt(path[i] === "\\" ? ++i : i);
  }
  return name;
}

export function crumbOf([option, argument]: Transform): { verb: string; name: string } {
  const takesPath = ["focus-subtree", "focus-inverted", "merge-node"].includes(option);
  return { verb: CRUMB_VERBS[option], name: takesPath ? lastName(argument) : argument };
}
