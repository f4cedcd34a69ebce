#pragma once

#include <cstdint>

// What comes before the file in an input of the JPEG target. Zeros mean the whole image, in colour.
struct Choices {
  uint8_t left = 0;
  uint8_t top = 0;
  uint8_t right = 0;
  uint8_t bottom = 0;
  uint8_t grey = 0;
  uint8_t least_side = 0;
};
