/** Bounds on what a device may send. The reporter trims to them and says so; the API refuses past them. */
export const limits = {
  reportBytes: 16 * 1024 * 1024,
  nameLength: 256,
  textLength: 2048,
  pathLength: 4096,
  argumentLength: 16_384,
  argumentCount: 512,
  namesPerEntry: 512,
  accounts: 500,
  itemsPerAccount: 20_000,
} as const;
