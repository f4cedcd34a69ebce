#!/usr/bin/env node
// The image's bin/headrace.js. It skips set-up, since the image is built, read-only and without sources.
import { main } from '#src/cli.js';

await main(process.argv.slice(2));
