/** Deprecated and internal schemas, and those that stand for them. */
const SUCCESSORS = new Map(
  Object.entries({
    AudioDecoder: 'decoders__Audio',
    COCOReader: 'readers__COCO',
    Caffe2Reader: 'readers__Caffe2',
    CaffeReader: 'readers__Caffe',
    CoinFlip: 'random__CoinFlip',
    FastResizeCropMirror: 'ResizeCropMirror',
    FileReader: 'readers__File',
    ImageDecoder: 'decoders__Image',
    ImageDecoderCrop: 'decoders__ImageCrop',
    ImageDecoderRandomCrop: 'decoders__ImageRandomCrop',
    ImageDecoderSlice: 'decoders__ImageSlice',
    MXNetReader: 'readers__MXNet',
    NemoAsrReader: 'readers__NemoAsr',
    NormalDistribution: 'random__Normal',
    NumpyReader: 'readers__Numpy',
    SequenceReader: 'readers__Sequence',
    TFRecordReader: 'readers__TFRecord',
    TransformTranslation: 'transforms__Translation',
    Uniform: 'random__Uniform',
    VideoReader: 'readers__Video',
    VideoReaderResize: 'readers__VideoResize',
    _Shape: 'Shapes',
    _TFRecordReader: 'readers__TFRecord',
    experimental__AudioResample: 'AudioResample',
    readers___TFRecord: 'readers__TFRecord',
  }),
);

function spelt(schema: string): string {
  return schema
    .replaceAll('__', '.')
    .replace(/BBox|MXNet|TFRecord/g, (word) => word.charAt(0) + word.slice(1).toLowerCase())
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, '_')
    .toLowerCase();
}

/** An operator's name under `fn`, from its schema's: `decoders__ImageCrop` is `decoders.image_crop`. */
export const functionName = (schema: string) => spelt(SUCCESSORS.get(schema) ?? schema);

/** The deprecated names directly under `fn`, such as `file_reader`, each with its successor. */
export const formerNames = (): [string, string][] =>
  [...SUCCESSORS.keys()]
    .map((schema): [string, string] => [spelt(schema.replace(/^_(?=TFRecord)/, '')), functionName(schema)])
    .filter(([former]) => /^[a-z]\w+$/.test(former));

/** DALI has two sets of decoders, and one serves for both here. */
export const operatorName = (name: string) => name.replace(/^experimental\.(?=decoders\.|peek_image_shape$)/, '');

const ARITHMETIC = new Map(Object.entries({ div: 'floordiv', fdiv: 'div', minus: 'neg' }));

/** The operator for a function in an expression, where `div` is Python's `//`. */
export const mathName = (name: string) => `math.${ARITHMETIC.get(name) ?? name}`;
