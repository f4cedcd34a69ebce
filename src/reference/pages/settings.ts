import { settingList } from '../../settings.js';
import { code, page, table } from './markdown.js';

type Setting = (typeof settingList)[number];

/** Each section runs from the setting that opens it to the next section, in the order of their definitions. */
const SECTIONS: Partial<Record<Setting['key'], string>> = {
  host: 'Network and access',
  device: 'Device, storage and threads',
  hostMemoryLimit: 'Memory budgets',
  maxFrameBytes: 'Limits',
  stallSeconds: 'Timeouts',
};

const INTRODUCTION = `Every setting is both an environment variable and a flag of \`headrace serve\`. These two commands do the same, and if you give both forms, the flag wins:

\`\`\`text
HEADRACE_DATA_ROOTS=/data HEADRACE_HOST_MEMORY_LIMIT=8Gi headrace serve
headrace serve --data-roots /data --host-memory-limit 8Gi
\`\`\`

Sizes are written as in Kubernetes: \`Ki\`, \`Mi\` and \`Gi\` are powers of 1,024, and \`K\`, \`M\` and \`G\` are powers of 1,000. The default state folder follows \`XDG_STATE_HOME\`.
[Limits](limits.md) lists the limits that no setting changes.`;

/** A default with a space in it is a description, and not a value to type. */
const defaultOf = ({ fallback }: Setting) =>
  fallback === 'none' || fallback.includes(' ') ? fallback : code(fallback);

export function settingsPage(): string {
  const sections: { title: string; rows: string[][] }[] = [];
  for (const setting of settingList) {
    const title = SECTIONS[setting.key];
    if (title) sections.push({ title, rows: [] });
    sections.at(-1)?.rows.push([code(setting.variable), defaultOf(setting), setting.doc]);
  }
  return page('Settings', 'src/settings/definitions.ts', [
    INTRODUCTION,
    ...sections.flatMap(({ title, rows }) => [`## ${title}`, table(['Variable', 'Default', 'Meaning'], rows)]),
  ]);
}
