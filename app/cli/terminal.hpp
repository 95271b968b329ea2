#pragma once

#include "app/results/watcher.hpp"
#include "compute/base/stopwatch.hpp"

namespace orrery::cli {

/// Prints to standard error. Allocates nothing, since the error may be a failed allocation.
void print_error(const char* message);

/// Also prints the flags that apply the error's fix.
void print_error(const InputError& error);

/// The flags that apply a fix, as in "--set setup.dt=0.01".
std::string flags_for(const Fix& fix);

/// Prints notes and progress to standard error: a bar on a terminal, an occasional line in a log.
class Terminal : public Watcher {
public:
    Terminal();
    ~Terminal() override { clear(); }

    void note(const std::string& text) override;
    void progress(const Progress& progress) override;

private:
    void clear() noexcept;

    bool interactive_, bar_shown_ = false;
    Stopwatch since_shown_;
};

}  // namespace orrery::cli
