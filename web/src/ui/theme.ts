import {
  ActionIcon,
  Badge,
  Button,
  createTheme,
  Drawer,
  Loader,
  Menu,
  Modal,
  Notification,
  PasswordInput,
  Table,
  Tooltip,
  type CSSVariablesResolver,
  type MantineColorsTuple,
} from "@mantine/core";

// Every hue has the same ten lightnesses, so any colour has AA contrast where another has:
// shade 7 under white text and as text on light surfaces, shade 4 as text on dark ones.
const shades = [
  [0.975, 0.08],
  [0.95, 0.17],
  [0.9, 0.32],
  [0.84, 0.52],
  [0.77, 0.72],
  [0.68, 0.92],
  [0.59, 1],
  [0.505, 1],
  [0.45, 0.92],
  [0.39, 0.78],
] as const;

function palette(hue: number, chroma: number): MantineColorsTuple {
  const colors = shades.map(([lightness, share]) => `oklch(${lightness} ${(chroma * share).toFixed(3)} ${hue})`);
  return colors as unknown as MantineColorsTuple;
}

const hues = {
  red: palette(25, 0.19),
  orange: palette(50, 0.145),
  yellow: palette(78, 0.125),
  lime: palette(128, 0.14),
  green: palette(152, 0.135),
  teal: palette(182, 0.1),
  cyan: palette(220, 0.1),
  blue: palette(256, 0.17),
  indigo: palette(274, 0.17),
  violet: palette(294, 0.17),
  grape: palette(318, 0.17),
  pink: palette(355, 0.17),
};

/** `input`, `step` and `output` colour the three kinds of stage wherever they appear. */
const colors = { ...hues, accent: hues.blue, input: hues.teal, step: hues.indigo, output: hues.grape };

const overlayProps = { color: "#0f1116", backgroundOpacity: 0.45 };
const closeButtonProps = { "aria-label": "Close" };

export const theme = createTheme({
  colors: {
    ...colors,
    // prettier-ignore
    gray: ["#f7f8fa", "#f0f2f5", "#e5e8ed", "#dce0e6", "#c8ced8", "#9aa3b2", "#626c7d", "#4f5969", "#343c4a", "#1c222d"],
    // prettier-ignore
    dark: ["#dfe3ea", "#bcc3cf", "#9ea7b6", "#7d8797", "#363d4a", "#2b313c", "#222730", "#1a1e26", "#14171d", "#0f1116"],
  },
  primaryColor: "accent",
  primaryShade: 7,
  black: "#1c222d",
  fontFamily: "'Inter Variable', system-ui, sans-serif",
  fontFamilyMonospace: "'JetBrains Mono Variable', ui-monospace, monospace",
  fontSizes: { xs: "0.75rem", sm: "0.8125rem", md: "0.875rem", lg: "1rem", xl: "1.125rem" },
  headings: {
    fontWeight: "600",
    sizes: {
      h1: { fontSize: "1.25rem" },
      h2: { fontSize: "1rem" },
      h3: { fontSize: "0.9375rem" },
      h4: { fontSize: "0.875rem" },
      h5: { fontSize: "0.8125rem" },
      h6: { fontSize: "0.75rem" },
    },
  },
  defaultRadius: 6,
  cursorType: "pointer",
  respectReducedMotion: true,
  components: {
    ActionIcon: ActionIcon.extend({ defaultProps: { variant: "subtle", color: "gray" } }),
    Badge: Badge.extend({
      defaultProps: { variant: "light", radius: "sm" },
      styles: { root: { textTransform: "none", fontWeight: 550, letterSpacing: 0 } },
    }),
    Button: Button.extend({ styles: { root: { fontWeight: 550 } } }),
    Drawer: Drawer.extend({ defaultProps: { position: "right", closeButtonProps, overlayProps } }),
    Loader: Loader.extend({ defaultProps: { size: "sm" } }),
    Menu: Menu.extend({ defaultProps: { shadow: "md", withInitialFocusPlaceholder: false } }),
    Modal: Modal.extend({
      defaultProps: { closeButtonProps, overlayProps, radius: 10, padding: "lg", transitionProps: { duration: 100 } },
      styles: { title: { fontWeight: 600, fontSize: "1rem" }, content: { border: "1px solid var(--border)" } },
    }),
    Notification: Notification.extend({ defaultProps: { closeButtonProps, withBorder: true } }),
    PasswordInput: PasswordInput.extend({
      defaultProps: { visibilityToggleButtonProps: { "aria-label": "Show what is typed" } },
    }),
    Table: Table.extend({ defaultProps: { verticalSpacing: 8, horizontalSpacing: "md", fz: "sm" } }),
    Tooltip: Tooltip.extend({
      defaultProps: { openDelay: 300, fz: "xs", events: { hover: true, focus: true, touch: false } },
    }),
  },
});

const darkTints = Object.entries(colors).flatMap(([name, shade]) => [
  [`--mantine-color-${name}-light`, `color-mix(in srgb, ${shade[6]} 20%, var(--mantine-color-dark-7))`],
  [`--mantine-color-${name}-light-hover`, `color-mix(in srgb, ${shade[6]} 30%, var(--mantine-color-dark-7))`],
  [`--mantine-color-${name}-light-color`, shade[3]],
]);

/** The tokens that style sheets use, beside Mantine's own --mantine-color-NAME-{text,filled,light,light-color}. */
export const cssVariables: CSSVariablesResolver = () => ({
  variables: {
    "--surface": "var(--mantine-color-body)",
    "--text-dimmed": "var(--mantine-color-dimmed)",
    "--accent": "var(--mantine-color-accent-text)",
    "--accent-tint": "var(--mantine-color-accent-light)",
  },
  light: {
    "--surface-sunken": "var(--mantine-color-gray-0)",
    "--surface-hover": "var(--mantine-color-gray-1)",
    "--border": "var(--mantine-color-gray-3)",
    "--mantine-color-placeholder": "var(--mantine-color-gray-6)",
    "--mantine-color-error": "var(--mantine-color-red-7)",
  },
  dark: {
    ...Object.fromEntries(darkTints),
    "--surface-sunken": "var(--mantine-color-dark-8)",
    "--surface-hover": "var(--mantine-color-dark-6)",
    "--border": "var(--mantine-color-dark-5)",
    "--mantine-color-placeholder": "var(--mantine-color-dark-2)",
    "--mantine-color-error": "var(--mantine-color-red-4)",
    "--mantine-color-gray-light": "var(--mantine-color-dark-5)",
    "--mantine-color-gray-light-hover": "var(--mantine-color-dark-4)",
    "--mantine-color-gray-light-color": "var(--mantine-color-dark-0)",
  },
});
