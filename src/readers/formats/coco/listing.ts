// Turns COCO's JSON into a list of files whose labels are the addresses of their annotations.
import { isRecord } from '../../../base/records.js';
import { quote } from '../../../errors/wording.js';
import type { ReaderArguments } from '../../arguments.js';
import { argumentError, fileError, quoteName } from '../../errors.js';
import type { Lister } from '../../listing/lister.js';
import { buildTable, NameTable } from '../../listing/name-table.js';
import { addReport, type ListingReport, passOver } from '../../listing/report.js';
import type { ReaderMemory } from '../../memory.js';
import { Annotations, type Piece } from './annotations.js';
import { JsonLists } from './json-lists.js';

/** It owns the annotations that its labels point into. */
export class CocoTable extends NameTable {
  readonly annotations: Annotations;
  /** By an object's `category`. */
  labels: number[] = [];
  readonly addon: ReaderMemory['addon'];

  constructor(memory: ReaderMemory) {
    super(memory);
    this.addon = memory.addon;
    this.annotations = new Annotations(memory);
  }

  override close(): void {
    super.close();
    this.annotations.close();
  }
}

type Id = number | string;
type Item = Record<string, unknown>;

/** An object with a side under this is a mistake, whatever `size_threshold` a pipeline chooses. */
const LEAST_SOUND_SIDE = Math.fround(0.1);

const isInt32 = (id: unknown): id is number => typeof id === 'number' && (id | 0) === id;
/** Some tools write a word. */
const isCrowd = ({ iscrowd }: Item) => iscrowd !== 'false' && iscrowd !== 'False' && Number(iscrowd ?? 0) !== 0;
const isLength = (number: number) => number >>> 0 === number;

/** The run lengths that COCO packs into text: five bits to a character, and from the fourth on as steps. */
function unpackRuns(written: string): number[] | undefined {
  // Python's `str` of the bytes that pycocotools gives.
  const text = /^b'.*'$/.test(written) ? written.slice(2, -1).replaceAll('\\\\', '\\') : written;
  if (!/^([0-o]*[0-O])?$/.test(text)) return undefined;
  const runs: number[] = [];
  for (let at = 0, run = 0, weight = 1; at < text.length; at++) {
    const bits = text.charCodeAt(at) - 48;
    run += (bits & 0x1f) * weight;
    weight *= 32;
    if (bits & 0x20) continue;
    runs.push(run - (bits & 0x10 ? weight : 0) + (runs.length > 2 ? (runs.at(-2) as number) : 0));
    [run, weight] = [0, 1];
  }
  return runs;
}

/** The file's lists may come in any order, so an id gets its record where it is first met. */
class Parsing {
  readonly report: ListingReport = { passed_over: [] };
  private readonly images = new Map<Id, number>();
  /** The id of each entry of `names`. */
  private readonly listed = new Set<Id>();
  private readonly usedCategories = new Map<Id, number>();
  private readonly categories = new Map<Id, string>();
  private readonly wantsMasks: boolean;
  private readonly wantsPixels: boolean;
  private readonly wantsIds: boolean;
  private readonly wantsCrowds: boolean;
  private readonly leastSide: number;
  private readonly counts = { annotations: 0, boxes: 0 };
  /** The names of the images that have no size, by their addresses. */
  private readonly sizeless = new Map<number, string>();

  constructor(
    private readonly file: string,
    private readonly lists: JsonLists,
    private readonly args: ReaderArguments,
    private readonly annotations: Annotations,
    private readonly names: NameTable,
  ) {
    this.wantsMasks = args.flag('polygon_masks') || args.flag('pixelwise_masks');
    this.wantsPixels = args.flag('pixelwise_masks');
    this.wantsIds = args.flag('image_ids');
    this.wantsCrowds = args.flag('include_iscrowd');
    this.leastSide = Math.fround(args.number('size_threshold') ?? 0);
  }

  async run(): Promise<void> {
    for await (const [key, items] of this.lists.itemsOf(['images', 'annotations', 'categories'])) {
      for (const item of items) {
        if (!isRecord(item)) throw this.fault(`has ${quote(item)} among its ${key}, which must be objects`);
        if (key === 'categories') this.addCategory(item);
        else if (key === 'images') await this.addImage(item);
        else {
          // Awaiting nothing, a million times, would take longer than the rest.
          const waiting = this.addAnnotation(item);
          if (waiting) await waiting;
        }
      }
    }
    await this.names.seal();
    if (this.listed.size === 0) throw this.fault('lists no "images"');
    if (this.counts.annotations > 0 && this.counts.boxes === 0) throw this.fault('has no annotation with a "bbox"');
    this.checkImages();
  }

  /** The entries of `names` to read. */
  order(): number[] {
    const { names, args } = this;
    const ids = [...this.listed];
    let order = [...ids.keys()];
    if (args.has('images')) {
      const wanted = new Map<string, number | undefined>(args.texts('images').map((name) => [name, undefined]));
      for (const index of order) if (wanted.has(names.nameAt(index))) wanted.set(names.nameAt(index), index);
      order = args.texts('images').map((name) => {
        const index = wanted.get(name);
        if (index === undefined)
          throw argumentError('images', `has ${quoteName(name)}, which is no "file_name" in ${quoteName(this.file)}`);
        return index;
      });
    } else if (ids.every((id) => typeof id === 'number')) order.sort((a, b) => (ids[a] as number) - (ids[b] as number));
    return args.flag('skip_empty') ? order.filter((index) => this.annotations.hasObjects(names.labelAt(index))) : order;
  }

  labels(): number[] {
    const used = [...this.usedCategories.keys()];
    if (this.args.flag('avoid_class_remapping')) {
      const odd = used.find((id) => !isInt32(id));
      if (odd !== undefined)
        throw argumentError('avoid_class_remapping', `needs ids that fit int32, unlike category ${quote(odd)}`);
      if (this.wantsPixels && this.usedCategories.has(0))
        throw argumentError('avoid_class_remapping', 'would draw category 0 as the background of "pixelwise_masks"');
      return used as number[];
    }
    this.report.classes = ['background', ...this.categories.values()];
    const labels = new Map([...this.categories.keys()].map((id, index) => [id, index + 1]));
    return used.map((id) => {
      const label = labels.get(id);
      if (label === undefined)
        throw this.fault(`has objects of category ${quote(id)}, which is not among its "categories"`);
      return label;
    });
  }

  private checkImages(): void {
    const { annotations, args, images, listed } = this;
    let [stray, hasAny]: [Id | undefined, boolean] = [undefined, false];
    for (const [id, address] of images) {
      if (listed.has(id)) hasAny ||= annotations.hasObjects(address);
      else passOver(this.report, 'image ids have annotations, but are not among the images', String((stray = id)));
    }
    if (stray !== undefined && !hasAny) {
      const [first] = listed;
      throw this.fault(
        `has no annotation of any of its images: one has the "image_id" ${quote(stray)}, and an image the "id" ${quote(first)}`,
      );
    }
    // Label Studio gives no size for an image that has not been labelled.
    for (const [address, name] of this.sizeless) {
      const isNeeded = annotations.hasObjects(address) || (this.wantsPixels && !args.flag('skip_empty'));
      if (isNeeded) throw this.fault(`has no "width" and "height" for ${quoteName(name)}`);
    }
  }

  private addCategory(item: Item): void {
    const id = this.idIn(item, 'id', 'a category');
    if (this.categories.has(id)) throw this.fault(`has two categories with the id ${quote(id)}`);
    this.categories.set(id, typeof item.name === 'string' ? item.name : String(id));
  }

  private async addImage(item: Item): Promise<void> {
    const id = this.idIn(item, 'id', 'an image');
    const [name, width, height] = [item.file_name, Number(item.width), Number(item.height)];
    if (typeof name !== 'string' || name === '' || name.includes('\0'))
      throw this.fault(`has no "file_name" for image ${quote(id)}`);
    if (this.listed.has(id)) {
      const isRounded = typeof id === 'number' && id > Number.MAX_SAFE_INTEGER;
      throw this.fault(
        `has two images with the id ${quote(id)}${isRounded ? ', as ids above 2^53 are rounded. Put them in quotes' : ''}`,
      );
    }
    if (this.wantsIds && !isInt32(id))
      throw argumentError('image_ids', `needs ids that fit int32, unlike ${quote(id)}`);
    await this.annotations.makeRoom();
    const address = this.addressOf(id);
    this.annotations.describe(address, { id: Number(id), width, height });
    this.listed.add(id);
    if ((this.wantsPixels || this.args.flag('ratio')) && !(width >= 1 && height >= 1)) this.sizeless.set(address, name);
    this.names.add(name, address);
    if (this.names.full) await this.names.seal();
  }

  private addAnnotation(item: Item): Promise<void> | undefined {
    this.counts.annotations++;
    const box = this.lists.numbersIn(item.bbox ?? []);
    if (box?.length === 0) return void passOver(this.report, 'annotations have no "bbox"', `id ${quote(item.id)}`);
    if (box?.length !== 4)
      throw this.fault(`has the "bbox" ${quote(item.bbox)} in annotation ${quote(item.id)}, and not four numbers`);
    this.counts.boxes++;
    const side = Math.fround(Math.min(box[2] as number, box[3] as number));
    if (side < Math.min(this.leastSide, LEAST_SOUND_SIDE))
      passOver(
        this.report,
        'annotations have a "bbox" whose width or height is negative or under 0.1 pixels',
        `id ${quote(item.id)}`,
      );
    if (side < this.leastSide || (!this.wantsCrowds && isCrowd(item))) return undefined;

    const [image, kind] = [
      this.idIn(item, 'image_id', 'an annotation'),
      this.idIn(item, 'category_id', 'an annotation'),
    ];
    const category = this.usedCategories.get(kind) ?? this.usedCategories.size;
    this.usedCategories.set(kind, category);
    const pieces = this.wantsMasks ? this.piecesOf(item) : [];
    if (this.wantsMasks && pieces.length === 0) {
      const lack = isRecord(item.segmentation)
        ? 'run lengths, which only "pixelwise_masks" gives'
        : 'no "segmentation"';
      passOver(this.report, `objects have a box alone, since they have ${lack}`, `id ${quote(item.id)}`);
    }
    const count = pieces.reduce((sum, { numbers }) => sum + 1 + numbers.length, 0);
    if (count > Annotations.MOST_NUMBERS)
      throw this.fault(
        `has over ${Annotations.MOST_NUMBERS} numbers in the "segmentation" of annotation ${quote(item.id)}`,
      );
    const add = () => this.annotations.addObject(this.addressOf(image), { category, box, pieces });
    return this.annotations.makeRoom(count)?.then(add) ?? void add();
  }

  private piecesOf({ id, segmentation }: Item): Piece[] {
    const fault = (what: string) => this.fault(`has a "segmentation" in annotation ${quote(id)} that ${what}`);
    if (isRecord(segmentation)) {
      const { size, counts } = segmentation;
      const [sides, runs] = [
        this.lists.numbersIn(size),
        typeof counts === 'string' ? unpackRuns(counts) : this.lists.numbersIn(counts),
      ];
      if (sides?.length !== 2 || !runs?.every(isLength) || !sides.every(isLength))
        throw fault('lacks a "size", or sound "counts"');
      if (!this.wantsPixels) return [];
      const [covered, [height = 0, width = 0]] = [runs.reduce((sum, run) => sum + run, 0), sides];
      // Some tools leave out a last run of background.
      if (covered > height * width) throw fault(`has runs of ${covered} pixels, in a "size" of ${height * width}`);
      return [{ isRuns: true, numbers: sides.concat(runs) }];
    }
    const polygons: unknown = segmentation ?? [];
    if (!Array.isArray(polygons)) throw fault('is neither polygons nor run lengths');
    const pieces: Piece[] = [];
    // Some tools write a lone polygon without its list.
    for (const polygon of typeof polygons[0] === 'number' ? [polygons] : polygons) {
      const numbers = this.lists.numbersIn(polygon);
      if (!numbers || numbers.length % 2 !== 0) throw fault('is not pairs of numbers');
      if (numbers.length > 0) pieces.push({ isRuns: false, numbers });
    }
    // Others write it as a list of points.
    const arePoints = pieces.length > 2 && pieces.every(({ numbers }) => numbers.length === 2);
    return arePoints ? [{ isRuns: false, numbers: pieces.flatMap(({ numbers }) => numbers) }] : pieces;
  }

  private addressOf(id: Id): number {
    let address = this.images.get(id);
    if (address === undefined) this.images.set(id, (address = this.annotations.addImage()));
    return address;
  }

  /** Tools differ in whether they put a number in quotes, even within a file. */
  private idIn(item: Item, field: string, what: string): Id {
    const id = item[field];
    if (typeof id === 'number') return id;
    if (typeof id === 'string') return /^(0|[1-9]\d{0,14})$/.test(id) ? Number(id) : id;
    throw this.fault(`has ${what} without "${field}": ${quote(item)}`);
  }

  private fault(what: string) {
    return fileError('corrupt_file', this.file, what);
  }
}

export function listCoco(file: string, args: ReaderArguments, lister: Lister): Promise<NameTable> {
  const { memory } = lister.files;
  const [table, names] = [new CocoTable(memory), new NameTable(memory)];
  const fill = async () => {
    const parsing = new Parsing(
      file,
      new JsonLists(await lister.openList(file), memory),
      args,
      table.annotations,
      names,
    );
    await parsing.run();
    table.labels = parsing.labels();
    for (const index of parsing.order()) {
      table.add(names.nameAt(index), names.labelAt(index));
      if (table.full) await table.seal();
    }
    if (table.count === 0) throw argumentError(args.flag('skip_empty') ? 'skip_empty' : 'images', 'leaves no image');
    addReport(lister.report, parsing.report);
  };
  return buildTable(table, fill).finally(() => names.close());
}
