/** For csv-stringify: with a BOM for Excel, and with cells that a spreadsheet would run as formulas made text. */
export const csvOptions = {
  header: true,
  bom: true,
  escape_formulas: true,
  record_delimiter: "windows",
  quoted_match: /[\r\n;\t]/,
  cast: { boolean: String },
} as const;
