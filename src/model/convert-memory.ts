/** The default of `convertMemoryMb` has its own file, because a thread starts before the settings schema has loaded. */
export const CONVERT_MEMORY_MB = 512;
