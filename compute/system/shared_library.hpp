#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace orrery {

/// A library opened at run time. It is never closed: drivers keep threads and exit handlers of their own.
class SharedLibrary {
public:
    SharedLibrary() = default;
    explicit SharedLibrary(const std::string& name_or_path);

    explicit operator bool() const { return handle_ != nullptr; }
    [[nodiscard]] const std::string& error() const { return error_; }

    /// Null if the library has no such symbol.
    template <class Function>
    [[nodiscard]] Function* find(const char* symbol) const {
        return reinterpret_cast<Function*>(address_of(symbol));
    }

private:
    [[nodiscard]] void* address_of(const char* symbol) const;

    void* handle_ = nullptr;
    std::string error_;
};

/// A line for each library that this process has tried to open, with the loader's error if that failed.
std::vector<std::string> libraries_tried();

/// The folder from which liborrery was loaded.
std::filesystem::path library_folder();

}  // namespace orrery
