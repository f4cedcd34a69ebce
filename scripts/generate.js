// Writes openapi/openapi.json and docs/operators.md from the schemas.
import { launch } from './setup/launch.js';

const generated = /** @type {{ writeGeneratedFiles(): Promise<void> }} */ (
  await launch(['service', 'headrace'], 'dist/reference/generated.js')
);
await generated.writeGeneratedFiles();
