# yaml-language-server: $schema=../openapi/spec.schema.json
# Photos as JPEG files of 256 pixels on the shorter side, in WebDataset shards:
#   headrace run examples/resize-dataset.yaml photos/ -o small/ --format tar
batch_size: 64
parameters:
  side: { default: 256, minimum: 1, maximum: 4096 }
  quality: { default: 95, minimum: 1, maximum: 100 }
nodes:
  - { id: images, op: external_source }
  - { id: pixels, op: decoders.image, inputs: [images] }
  - { id: scaled, op: resize, inputs: [pixels], args: { resize_shorter: { parameter: side } } }
  - { id: file, op: encoders.jpeg, inputs: [scaled], args: { quality: { parameter: quality } } }
outputs:
  - { name: jpg, from: file, ragged: true }
