// Says that the profile is still being recorded, and stops or resumes following it.

interface Props {
  /** Why the page does not follow the recording; null while it does. */
  paused: string | null;
  onToggle: () => void;
}

export function LiveButton({ paused, onToggle }: Props) {
  return (
    <button
      class={paused ? "live paused" : "live"}
      title={
        paused
          ? `${paused}, while the recording goes on. Click to follow it again.`
          : "The page follows the recording. Click to pause the page."
      }
      onClick={onToggle}
    >
      {paused ? "Paused" : "Live"}
    </button>
  );
}
