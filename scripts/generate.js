// Writes openapi/openapi.json, docs/operators.md and docs/dali-operators.md from the schemas.
import { launch } from './setup/launch.js';

const generated = /** @type {{ writeGeneratedFiles(): Promise<void> }} */ (
  await launch(['service', 'headrace'], 'dist/reference/generated.js')
);
await generated.writeGeneratedFiles();
