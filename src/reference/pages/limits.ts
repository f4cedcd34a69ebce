import { MAX_PARAMETER_VALUES } from '../../engine/parameters.js';
import { formatBytes } from '../../errors/wording.js';
import { MAX_PNG_SIDE } from '../../http/answers/index.js';
import { MAX_VALUES } from '../../http/answers/json.js';
import { MAX_OUTPUTS, MAX_SOURCES } from '../../readers/catalogue.js';
import { Annotations } from '../../readers/formats/coco/annotations.js';
import { LARGEST_ITEM } from '../../readers/formats/coco/json-lists.js';
import { MAX_BRANCHES, MAX_GLOBS, MAX_NAMES, MAX_PATH_LENGTH } from '../../readers/listing/globs.js';
import { MAX_WORDS } from '../../readers/listing/labels.js';
import { MAX_LINE_BYTES, MAX_NAME_LENGTH } from '../../readers/listing/list-file.js';
import { MAX_BRACE_LENGTH, MAX_TRIED } from '../../readers/listing/patterns.js';
import { MAX_REPORTED_CLASSES } from '../../readers/listing/report.js';
import { MAX_SHARDS } from '../../readers/order/sharding.js';
import { MAX_STAGES } from '../../readers/program.js';
import { MAX_DESCRIPTION, MAX_LABELS } from '../../spec/schema.js';
import { MAX_TOTAL_BYTES } from '../../store/lists.js';
import { MAX_MESSAGES } from '../../streams/input-stream.js';
import { MAX_SLOTS } from '../../streams/messages.js';
import { MAX_REGION_BYTES, MAX_TENSORS } from '../../triton/messages.js';
import { MAX_REGIONS } from '../../triton/regions.js';
import { page, table } from './markdown.js';

const counted = (limit: number) => limit.toLocaleString('en');
const withText = ({ count, characters }: { count: number; characters: number }) =>
  `${counted(count)}, with ${counted(characters)} characters in all`;

const SECTIONS: Record<string, Record<string, number | string>> = {
  Specs: {
    'Labels of a spec': MAX_LABELS.count,
    "Characters in a label's key, which may hold letters, digits and `._/-`": MAX_LABELS.key,
    "Characters in a label's value": MAX_LABELS.value,
    'Characters in a description': MAX_DESCRIPTION,
    'Numbers in one parameter': MAX_PARAMETER_VALUES,
  },
  'Requests and streams': {
    "Values in a JSON response, also under Triton's protocol": MAX_VALUES,
    'Pixels a side in a PNG response; a larger image is scaled down': MAX_PNG_SIDE,
    'Input slots of a stream, and likewise output slots': MAX_SLOTS,
    'Messages that wait on a stream for a free output slot': MAX_MESSAGES,
    'Inputs or outputs in a Triton request': MAX_TENSORS,
    "Triton's shared-memory regions on one replica": `${counted(MAX_REGIONS)}, each under ${formatBytes(MAX_REGION_BYTES + 1)}`,
  },
  Datasets: {
    'Shards of a job': MAX_SHARDS,
    'Changes in the number of ranks within one epoch': MAX_STAGES,
    'Weighted sources in a mix': MAX_SOURCES,
    'Columns, features or extensions of one reader': MAX_OUTPUTS,
    "Class names in a dataset's report": MAX_REPORTED_CLASSES,
    'Different word labels in a list file': MAX_WORDS,
    'One line of a list file': formatBytes(MAX_LINE_BYTES),
    'Characters in a file name of a list file': MAX_NAME_LENGTH,
    'All uploaded lists together': formatBytes(MAX_TOTAL_BYTES),
    'Numbers in one COCO `segmentation`': Annotations.MOST_NUMBERS,
    'One item of a COCO annotation file': formatBytes(LARGEST_ITEM),
  },
  'Paths and globs': {
    'Characters in one path': MAX_PATH_LENGTH,
    'Characters within one pair of braces': MAX_BRACE_LENGTH,
    "Names that one path's braces expand to": `${counted(MAX_BRANCHES.count)}, of ${counted(MAX_BRANCHES.longest)} characters each`,
    "Names that all of a reader's paths expand to, before globs are matched": withText(MAX_NAMES),
    'Globs after braces are expanded. Characters count from the first wildcard, and a glob counts once for each `**`':
      withText(MAX_GLOBS),
    'Globs that one file name is tested against, also in `file_filters` and `dir_filters`. Plain names do not count, nor do globs whose literal text the name lacks':
      withText(MAX_TRIED),
  },
};

export const limitsPage = () =>
  page('Limits', 'the constants that src/reference/pages/limits.ts imports', [
    `These limits are fixed. The ones that you can change, such as the size of a request, a batch or an image, are [settings](settings.md#limits).
[Operators](operators.md) gives the range of each argument, and [Memory](memory.md#what-can-never-fit) the limits that follow from the memory budget.`,
    ...Object.entries(SECTIONS).flatMap(([title, limits]) => [
      `## ${title}`,
      table(
        ['What', 'At most'],
        Object.entries(limits).map(([what, limit]) => [what, typeof limit === 'number' ? counted(limit) : limit]),
      ),
    ]),
  ]);
