/** Bounds on what a device may send. The reporter trims to them and says so; the API refuses past them. */
export const limits = {
  reportBytes: 16 * 1024 * 1024,
  /** The objects and lists, and the values, in one body. Parsed, they take many times their bytes. */
  bodyContainers: 400_000,
  bodyValues: 2_000_000,
  nameLength: 256,
  textLength: 2048,
  pathLength: 4096,
  argumentLength: 16_384,
  argumentCount: 512,
  namesPerEntry: 512,
  accounts: 500,
  itemsPerAccount: 20_000,
  formerPackages: 200,
} as const;

/** Of an imported list of owners. */
export const MOST_OWNER_ROWS = 200_000;
export const OWNER_FILE_MEGABYTES = 24;

/** Of each server. One that is given each developer's own folders has about 8,000 in a fleet of 3,000. */
export const MOST_PROPOSAL_LAUNCHES = 10_000;
