// Builds the named parts, or what `headrace serve` needs, and runs nothing.
import { setUpOrExit } from './setup/launch.js';

const parts = process.argv.slice(2);
await setUpOrExit(parts.length > 0 ? parts : ['service', 'headrace']);
