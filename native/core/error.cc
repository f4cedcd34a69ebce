#include "core/error.h"

#include <new>
#include <sstream>

namespace headrace {

void TextPart::write_letters(std::ostream& out, const void* letters) { out << static_cast<const char*>(letters); }

std::string TextPart::join(std::initializer_list<TextPart> parts) {
  std::ostringstream out;
  for (const TextPart& part : parts) part.write_(out, part.value_);
  return out.str();
}

void throw_error(std::string_view code, std::initializer_list<TextPart> parts) {
  throw Error(code, TextPart::join(parts));
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {code::kOutOfMemory, "the system is out of memory; try again later"};
  } catch (const std::exception& error) {
    return {code::kInternal, error.what()};
  }
}

}  // namespace headrace
