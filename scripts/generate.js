// Writes all that derives from the schemas (the reference, and parts of both clients), and the README's chart.
import { writeFileSync } from 'node:fs';
import { CHART_PATH, drawChart } from './chart.js';
import { launch } from './setup/launch.js';

const generated = /** @type {{ writeGeneratedFiles(): Promise<void> }} */ (
  await launch(['service', 'headrace'], 'dist/reference/generated.js')
);
await generated.writeGeneratedFiles();
writeFileSync(CHART_PATH, drawChart());
