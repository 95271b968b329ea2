#pragma once

#include "tests/support/support.hpp"

namespace orrery::test {

/// A uniform field, whose norm is 8 a², followed by `study` in the table of that name.
std::string study_text(const std::string& study);
Project study_of(const std::string& study, const std::vector<std::string>& assignments = {});

/// The same datasets, shapes, units and bytes.
void expect_same_datasets(const fs::path& got, const fs::path& wanted);

}  // namespace orrery::test
