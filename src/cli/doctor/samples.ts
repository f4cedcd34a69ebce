import { inflateSync } from 'node:zlib';

// Tiny files of plain grey, deflated.
const file = (base64: string) => inflateSync(Buffer.from(base64, 'base64'));

export const GREY = 128;

export const IMAGES = {
  JPEG: file(
    'eNp1jEsKwzAMREdxWsuOMRH0BL1IA4VAc+oseoh+Nr2JIiebBNMn0IzeQvrSH/ppfIygBiAb6Bd3cFs4rZz3eO+Z2Xap1jiEsEWM' +
      'MaWuyzmLXPSJqTw7QpXpKyOV0RnCGDA4uqIROIF+kBzZYf2Gf+h7ATsbEgQ=',
  ),
  PNG: file(
    'eNrrDPBz5+WS4mJgYOD19HAJAtJMIMwBIv9emVUMpDgLPCJBNCMY+6seuQZk8Hm6OIZUzEnOYGBm42Bl0OJjYxSd53QdKMPg6ern' +
      'ss4poQkA12ERiQ==',
  ),
  WebP: file('eNoL8nRzU2FgYAh3dQoIC7BQkACyAxgZ5jJqMTGAoInqEgaWEgaGJw4MDACq7QdI'),
  TIFF: file(
    'eNpNjEsKgDAMRKcfpQtdKKigO1fiSeytegavWxAnNUITHnkZ0sZ4YgeQU04B0hc3Q/7Z44EvVsp8bkUrt8bBcXbE0SVvEtCqy82g' +
      '94FMmsubWfPbA4s6Fatpio9kU1/JUf0p9QKSrQf8',
  ),
  BMP: file('eNpz8nVjgAAzINYAYiYoZmSQAIsLMGCCBjBA0ACPNwdh'),
  GIF: file('eNpz93SzME9kZGBkaGBgaGgAEgw6QMwAEmFgYnJhZLAGAGYHBFs='),
};

/** Two frames of H.264 in Matroska, at 256×144, which is over NVDEC's least size. */
export const CLIP = file(
  'eNqTcr2/eLFTWyOj03cg/tTI4vS5kcOpqSM3saQovzg70akdKNTayCQR3JDOyAACTDmCvrNLDuxvUWz+bey7uzt4dYuo58q04DWN' +
    'CyE8sZB12UDeGd/dPUCeUMjh9OA1TYx+EK5M8G6gZBNTwBuIaQzBDNQHIPcs298S1ZViqnV9YzO/k4NvQ4tPYllauCOYcunscOh3' +
    'ACsFOfbv/paINLf/66AuyrveyFh8tANqFuOcRgalrXOaS/NSOhoZ2vrD4n0DXN1N9D2D/fUdw5ybGxmVHze3yJ5NZXjQtaGJkWFX' +
    '44RZjUzJi1YwOh3g/v+QQSIdSN9kZLRmFGBgYGYAEw4fnZY0MDKwZpxuPq0ACqAb+1sad1woLC4+n3ygOxlhd/qJma6L2139nP1d' +
    'XINc2nuAjk9WyMlMqjAyM0k/sch1cYdLaJBjiKe/n0v7FAMDKxAy1DOAAQYGeedtpQ7z97cE5pWsed7IsNihqZGBoQFodFVqRwur' +
    'zYwFDArB6qggtvQ6TVHD4v5Gxi8g77E7zrLgrOCUAKWJ6ftbvpv+WrS7f3Mjw/YuYFr82MS4+kMjJwBczeZs',
);

/** A 16-bit WAV file, whose samples are all `GREY`. */
export const SOUND = file('eNoL8nRzc2FgYAh3DHNNyy1REACyGYHQQZ6BocGOgYGJQYAhJbEkUQEo3kAAAgAZKw8B');
