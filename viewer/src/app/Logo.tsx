// tokay's mark, as in icon.svg.

export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 24 24" role="img" aria-label="tokay">
      <rect width="24" height="24" rx="6" />
      <path d="M6.5 17.5h11M6.5 12h6M6.5 6.5h2" />
      <circle cx="17.5" cy="12" r="1.75" />
      <circle cx="13.5" cy="6.5" r="1.75" />
    </svg>
  );
}
