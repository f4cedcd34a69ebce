// The server that the tools fork. It skips set-up, so it runs on a host that has only the built files.
import { main } from '#src/cli.js';

process.once('disconnect', () => process.kill(process.pid, 'SIGTERM'));
process.channel?.unref();
await main(['serve']);
