import { Box, ColorSwatch, Group, Stack, Text } from "@mantine/core";
import type { Schemas } from "../api";
import { formatCount, formatTime } from "../ui";

const series = [
  { key: "read", label: "Read", color: "var(--mantine-color-input-text)" },
  { key: "written", label: "Written", color: "var(--mantine-color-output-text)" },
  { key: "rejected", label: "Rejected", color: "var(--mantine-color-red-text)" },
] as const;

const height = 130;

/** The least of 1, 2, 4, 10, 20, 40... that is not below the value, so that half of it is round too. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([1, 2, 4].find((step) => step * power >= value) ?? 10);
}

export function RateChart({ rates }: { rates: Schemas["JobRate"][] }) {
  const [first, last] = [rates[0], rates.at(-1)];
  if (!first || !last) return null;
  const start = Date.parse(first.time);
  const length = Math.max(Date.parse(last.time) - start, 1);
  const shown = series.filter(({ key }) => key !== "rejected" || rates.some((rate) => rate.rejected > 0));
  const top = roundUp(Math.max(...rates.flatMap((rate) => shown.map(({ key }) => rate[key]))));

  return (
    <Stack gap={8} p="md">
      <Group gap="lg">
        {shown.map(({ key, label, color }) => (
          <Group key={key} gap={6}>
            <ColorSwatch color={color} size={9} withShadow={false} />
            <Text size="xs">
              {label} {formatCount(last[key] < 10 ? last[key] : Math.round(last[key]))}/s
            </Text>
          </Group>
        ))}
      </Group>
      <Group gap={8} wrap="nowrap" align="flex-start" fz="xs" c="dimmed" lh={1} mt={6}>
        <Stack h={height + 12} mt={-6} justify="space-between" ta="right" aria-hidden>
          {[top, top / 2, 0].map((tick) => (
            <span key={tick}>{formatCount(tick)}</span>
          ))}
        </Stack>
        <Box flex={1}>
          <svg
            role="img"
            aria-label="Rows a second over time"
            width="100%"
            height={height}
            viewBox="0 0 1 1"
            preserveAspectRatio="none"
            overflow="visible"
            fill="none"
            display="block"
          >
            <path d="M0 0H1M0 .5H1M0 1H1" stroke="var(--border)" vectorEffect="non-scaling-stroke" />
            {shown.map(({ key, color }) => (
              <polyline
                key={key}
                points={rates
                  .map((rate) => `${(Date.parse(rate.time) - start) / length},${1 - rate[key] / top}`)
                  .join(" ")}
                stroke={color}
                strokeWidth={2}
                strokeDasharray={key === "written" ? "6 6" : undefined}
                strokeLinejoin="round"
                vectorEffect="non-scaling-stroke"
              />
            ))}
          </svg>
          <Group justify="space-between" mt={8}>
            <span>{formatTime(first.time)}</span>
            <span>{formatTime(last.time)}</span>
          </Group>
        </Box>
      </Group>
    </Stack>
  );
}
