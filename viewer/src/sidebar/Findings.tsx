// The findings of `tokay explain`, each a link to the view that shows it.

import type { Finding } from "../protocol";
import { showFinding } from "../state/findings";
import { useSession } from "../state/session";
import { printable } from "../text/names";

interface Props {
  findings: readonly Finding[];
  /** Also gives each one's command line. */
  commands?: boolean;
  onFollow?: () => void;
}

/** So that no line ends between a number and its unit. */
function unitsKept(text: string): string {
  return text.replace(/(\d) (?=([mun]?s|[KMG]iB)\b)/g, "$1\u00a0");
}

export function Findings({ findings, commands, onFollow }: Props) {
  const session = useSession();
  return (
    <ol class="links findings">
      {findings.map((finding, index) => (
        <li key={index}>
          <button
            title={commands ? undefined : printable(finding.text)}
            onClick={() => {
              showFinding(session, finding);
              onFollow?.();
            }}
          >
            <span>
              <strong>{printable(finding.title)}.</strong> {unitsKept(printable(finding.text))}
            </span>
          </button>
          {commands && <code>{printable(finding.command)}</code>}
        </li>
      ))}
    </ol>
  );
}
