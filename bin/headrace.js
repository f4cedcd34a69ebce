#!/usr/bin/env node
import { launch } from '../scripts/setup/launch.js';

const cli = /** @type {{ main(argv: string[]): unknown }} */ (await launch(['service', 'headrace'], 'dist/cli.js'));
await cli.main(process.argv.slice(2));
