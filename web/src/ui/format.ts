const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en");

/** 5,386 */
export function formatCount(count: number): string {
  return numbers.format(count);
}

/** "1 row", "5,386 rows" */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

type Scale<Unit> = readonly [readonly [Unit, number], ...(readonly [Unit, number])[]];

/** The amount in the largest unit of the rising scale that it fills. */
function inLargestUnit<Unit>(amount: number, scale: Scale<Unit>): [number, Unit] {
  const [unit, size] = scale.findLast(([, size]) => Math.abs(amount) >= size) ?? scale[0];
  return [amount / size, unit];
}

/** 1.5 MiB */
export function formatBytes(bytes: number): string {
  // prettier-ignore
  const [amount, unit] = inLargestUnit(bytes, [["B", 1], ["KiB", 2 ** 10], ["MiB", 2 ** 20], ["GiB", 2 ** 30], ["TiB", 2 ** 40]]);
  return `${formatCount(amount)} ${unit}`;
}

/** "250 ms", "1.5 s", "3 h" */
export function formatDuration(milliseconds: number): string {
  // prettier-ignore
  const [amount, unit] = inLargestUnit(milliseconds, [["ms", 1], ["s", 1e3], ["min", 6e4], ["h", 36e5], ["d", 864e5]]);
  return `${formatCount(amount)} ${unit}`;
}

/** "2025-03-14 09:26:53 UTC": in UTC, as are the times in data, windows and paths beside it. */
export function formatTime(time: string | number | Date): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? String(time) : date.toISOString().replace(/T(.{8}).*/, " $1 UTC");
}

/** "5 minutes ago" */
export function formatAgo(time: string | number | Date): string {
  const minutes = (new Date(time).getTime() - Date.now()) / 60_000;
  if (Number.isNaN(minutes)) return String(time);
  if (Math.abs(minutes) < 1) return "just now";
  // prettier-ignore
  const [amount, unit] = inLargestUnit(minutes, [["minute", 1], ["hour", 60], ["day", 1440], ["month", 43_830], ["year", 525_960]] as const);
  return relative.format(Math.trunc(amount), unit);
}
