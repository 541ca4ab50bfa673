import { type CSSVariablesResolver, createTheme } from "@mantine/core";

const sans = '"Inter Variable", system-ui, sans-serif';
const compact = { defaultProps: { size: "xs" } };

export const theme = createTheme({
  fontFamily: sans,
  fontFamilyMonospace:
    'ui-monospace, "SF Mono", "Cascadia Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace',
  fontSizes: { xs: "12.5px", sm: "13px", md: "13px", lg: "15px", xl: "18px" },
  spacing: { xs: "8px", sm: "12px", md: "16px", lg: "24px", xl: "32px" },
  defaultRadius: 6,
  cursorType: "pointer",
  respectReducedMotion: true,
  primaryColor: "iris",
  primaryShade: 6,
  colors: {
    iris: [
      "#eeeefd",
      "#dcddfb",
      "#c2c4f8",
      "#a7abff",
      "#8b8ff0",
      "#7478e8",
      "#4f54d6",
      "#4347c4",
      "#383ba6",
      "#2d3085",
    ],
    red: [
      "#fde9ea",
      "#fbd3d5",
      "#f8b1b5",
      "#ff969c",
      "#ff969c",
      "#dd4450",
      "#c42b38",
      "#b3222e",
      "#961c26",
      "#7a171f",
    ],
    dark: [
      "#e9eaee",
      "#c4c6d0",
      "#a0a3b1",
      "#8b8e9c",
      "#3d404b",
      "#292b33",
      "#1f2027",
      "#16171c",
      "#121317",
      "#0e0f12",
    ],
  },
  components: {
    Button: { defaultProps: { size: "xs", variant: "default" } },
    ActionIcon: { defaultProps: { variant: "subtle", color: "gray" } },
    Notification: { defaultProps: { closeButtonProps: { "aria-label": "Dismiss" } } },
    Textarea: { defaultProps: { autosize: true, minRows: 2, maxRows: 12 } },
    // Most fields are required, so the optional ones say so instead.
    InputWrapper: { defaultProps: { withAsterisk: false } },
    Checkbox: compact,
    Radio: compact,
    SegmentedControl: compact,
    Stack: { defaultProps: { gap: "sm" } },
    Group: { defaultProps: { gap: "xs" } },
    Modal: {
      defaultProps: {
        radius: 10,
        padding: 20,
        overlayProps: { backgroundOpacity: 0.4 },
        closeButtonProps: { "aria-label": "Close" },
        transitionProps: { duration: 0 },
      },
    },
  },
});

const surfaces = {
  "--mantine-color-body": "var(--surface)",
  "--mantine-color-text": "var(--ink)",
  "--mantine-color-dimmed": "var(--ink-soft)",
  "--mantine-color-placeholder": "var(--ink-soft)",
  "--mantine-color-error": "var(--bad)",
  "--mantine-color-anchor": "var(--accent)",
  "--mantine-color-default-border": "var(--line-strong)",
};

export const cssVariables: CSSVariablesResolver = () => ({ variables: {}, light: surfaces, dark: surfaces });
