// Runs each file of cases in peers/ whose name begins with the library that it compares with.
import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { daliFolder, pillowFolder, transformersFolder } from '../../scripts/setup/python.js';
import { packageRoot } from '../../src/base/files.js';
import { serveData } from '../support/readers.js';

/** `HEADRACE_DALI_PYTHON` and the like name an interpreter that has the library already. */
const FOLDERS = { dali: daliFolder, pillow: pillowFolder, transformers: transformersFolder };

const folder = join(packageRoot, 'test/deep/peers');
const { service, root } = await serveData(t, { device: 'auto' });
// The readers' cases write their files there.
process.env.HEADRACE_DATA_ROOTS = root;

for (const [peer, folderOf] of Object.entries(FOLDERS)) {
  const given = process.env[`HEADRACE_${peer.toUpperCase()}_PYTHON`];
  const python = given ?? (await folderOf())?.concat('/bin/python');
  for (const file of readdirSync(folder).filter((name) => name.startsWith(`${peer}_`))) {
    t.test(file, { skip: python === undefined && `needs ${peer} from conda-forge` }, async (t) => {
      const error = await new Promise((resolve) => {
        execFile(python ?? '', [join(folder, file), `http://127.0.0.1:${service.port}`], (error, stdout) => {
          t.comment(stdout);
          resolve(error);
        });
      });
      t.error(error);
    });
  }
}
