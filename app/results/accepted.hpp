#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/accuracy.hpp"

namespace orrery {

/// The accuracy checks that failed and were accepted, with the worst violation for each check and key.
class Accepted {
public:
    /// Each violation's description and size, by "check: key".
    using Entries = std::map<std::string, std::pair<std::string, double>>;

    Accepted() = default;
    explicit Accepted(Entries entries) : entries_(std::move(entries)) {}

    /// Parses the attribute `accepted`, which does not store sizes.
    static Accepted from_lines(const std::vector<std::string>& lines);

    /// Returns whether this is the first violation of its check and key.
    bool add(const Violation& violation);

    /// Adds those of another run, such as a sweep point, with `context` prefixed to each description.
    void merge(const Accepted& other, const std::string& context = "");

    /// The lines of the attribute `accepted`.
    [[nodiscard]] std::vector<std::string> lines() const;

    [[nodiscard]] const Entries& entries() const { return entries_; }

private:
    bool keep_worst(const std::string& name, const std::string& seen, double size);

    Entries entries_;
};

}  // namespace orrery
