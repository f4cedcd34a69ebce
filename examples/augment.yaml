# yaml-language-server: $schema=../openapi/spec.schema.json
# Random training views of photos, as uint8 to look at:
#   headrace run examples/augment.yaml photos/ -o views/ --format png
batch_size: 64
nodes:
  - { id: images, op: external_source }
  - { id: patch, op: decoders.image_random_crop, inputs: [images], args: { random_area: [0.3, 1] } }
  - { id: scaled, op: resize, inputs: [patch], args: { size: [224, 224] } }

  - { id: light, op: random.uniform, args: &jitter { range: [0.7, 1.3] } }
  - { id: colour, op: random.uniform, args: *jitter }
  - id: tinted
    op: color_twist
    inputs: [scaled]
    args:
      brightness: { from: light }
      saturation: { from: colour }

  - { id: coin, op: random.coin_flip }
  - { id: view, op: flip, inputs: [tinted], args: { horizontal: { from: coin } } }
outputs:
  - { name: view, from: view }
