#!/usr/bin/env node
import { CommanderError } from 'commander';
import { JobError, UsageError } from '../model/index.js';
import { program } from './program.js';
import { plain } from './terminal.js';

// It is not an error if the reader, such as head, closes the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') console.error(`seine: the output cannot be written: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? 0 : 1);
});
process.stderr.on('error', () => {});

try {
  // Nutch writes its flag with one dash.
  const args = process.argv
    .slice(2)
    .map((arg, _, all) => (all[0] === 'fetch' && arg === '-verbose' ? '--verbose' : arg));
  await (await program(args)).parseAsync(args, { from: 'user' });
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else if (error instanceof UsageError || error instanceof JobError) {
    console.error(`seine: ${plain(error.message, true)}`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  } else throw error;
}
