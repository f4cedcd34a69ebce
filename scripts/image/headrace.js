#!/usr/bin/env node
// The prebuilt package's bin/headrace.js. It skips set-up, since that package is built and has no sources.
import { main } from '#src/cli.js';

await main(process.argv.slice(2));
