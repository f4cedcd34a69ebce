// Writes a target's first inputs, and libFuzzer's dictionary: write-seeds.js TARGET FOLDER.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

const [name, folder = ''] = process.argv.slice(2);
const { seeds, words } = (await import(`../targets/${name}.js`)) as { seeds?: () => Buffer[]; words: string[] };

seeds?.().forEach((seed, index) => writeFileSync(join(folder, 'corpus', `seed-${index}`), seed));
const escaped = (word: string) => Buffer.from(word, 'latin1').toString('hex').replace(/../g, '\\x$&');
writeFileSync(join(folder, 'words'), words.map((word) => `"${escaped(word)}"\n`).join(''));
