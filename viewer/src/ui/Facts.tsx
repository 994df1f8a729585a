// A list of names and values. Those without a value are left out.

import { Fragment } from "preact";
import { printable } from "../text/names";

export type Fact = readonly [name: string, value: string | false | null | undefined];

export function Facts({ facts }: { facts: readonly Fact[] }) {
  return (
    <dl class="facts">
      {facts.map(
        ([name, value], index) =>
          value && (
            <Fragment key={index}>
              <dt>{printable(name)}</dt>
              <dd>{printable(value)}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}
