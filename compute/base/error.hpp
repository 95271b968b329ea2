#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace orrery {

/// Where a piece of input was written. Any part may be unknown.
struct Place {
    std::string file;
    int line = 0;         ///< From 1; 0 if unknown.
    std::string key;      ///< The dotted path that `--set` takes.
    int source_line = 0;  ///< Within the key's value, where that is source code.
};

/// A change to one key of a project, as `--set` takes it.
struct Edit {
    std::string key;    ///< A dotted path.
    std::string value;  ///< TOML.

    bool operator==(const Edit&) const = default;
};

/// The edits that together would remove an error. Empty if none is known.
using Fix = std::vector<Edit>;

/// Bad usage, project or data: exit status 2. Reads as "file:line: key: cause", then the hint on a line of its own.
class InputError : public std::runtime_error {
public:
    InputError(const std::string& cause, const std::string& hint, const Place& place = {}, Fix fix = {});

    /// The same error with the parts of its place that were unknown filled in.
    [[nodiscard]] InputError at(const Place& outer) const;

    [[nodiscard]] const Place& place() const { return place_; }
    [[nodiscard]] const std::string& cause() const { return cause_; }
    [[nodiscard]] const std::string& hint() const { return hint_; }
    [[nodiscard]] const Fix& fix() const { return fix_; }

private:
    Place place_;
    std::string cause_, hint_;
    Fix fix_;
};

/// The backend asked for is unavailable: exit status 3.
struct BackendError : std::runtime_error {
    using runtime_error::runtime_error;
};

/// A run that had started could not go on: exit status 1.
struct RunError : std::runtime_error {
    using runtime_error::runtime_error;
};

/// A run stopped because of its project's settings. The message is that of the InputError.
class ProjectError : public RunError {
public:
    explicit ProjectError(const InputError& reason) : RunError(reason.what()), reason_(reason) {}

    [[nodiscard]] const InputError& reason() const { return reason_; }

private:
    InputError reason_;
};

/// A driver call failed. Under `auto` the run continues on the CPU.
struct DeviceError : RunError {
    using RunError::RunError;
};

struct DeviceMemoryError : DeviceError {
    using DeviceError::DeviceError;
};

/// A kernel failed to compile.
struct CompilerError : DeviceError {
    CompilerError(const std::string& message, int line) : DeviceError(message), source_line(line) {}

    int source_line;  ///< The line of the first error in a user's source; 0 if none is there.
};

}  // namespace orrery
