#pragma once

#include <map>
#include <string>
#include <string_view>

namespace orrery::test {

/// Gives any bytes to a parser, and checks what it makes of them. It may throw InputError, and nothing else.
using Parser = void (*)(std::string_view bytes);

const std::map<std::string, Parser>& parsers();

/// The bytes choose a released result, and damage what HDF5 holds in it. Then it is opened and shown.
void open_damaged_result(std::string_view bytes);

}  // namespace orrery::test
