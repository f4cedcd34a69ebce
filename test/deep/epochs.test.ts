// More of these random jobs than `npm test` has time for.
process.env.HEADRACE_FUZZ_ROUNDS ??= '12';
await import('../readers/epochs.test.js');
