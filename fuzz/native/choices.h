#pragma once

#include <cstdint>

// What comes before the file in an input of an image target. Zeros mean the whole image, in colour.
struct Choices {
  uint8_t left = 0;
  uint8_t top = 0;
  uint8_t right = 0;
  uint8_t bottom = 0;
  uint8_t grey = 0;
  // Beyond JPEG, whether to accept a truncated file.
  uint8_t least_side = 0;
};
