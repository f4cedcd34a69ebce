import { launch } from './setup/launch.js';

await launch(['service', 'bench', 'headrace'], 'dist-bench/tracing.js');
